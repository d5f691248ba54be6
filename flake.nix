{
  description = "µwgpu: verified GPU compute microbenchmarks on WebGPU";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs = { self, nixpkgs }:
    let
      inherit (builtins) attrNames elemAt match readFile;

      # Versions, dependencies and hashes all come from the files that the other builds use.
      project = (fromTOML (readFile ./pyproject.toml)).project;
      pins = ./packages/core/src/uwgpu/hosts/web_build/pins;
      manifest = builtins.fromJSON (readFile (pins + "/package.json"));
      lock = (builtins.fromJSON (readFile (pins + "/package-lock.json"))).packages;
      browserWheels = builtins.filter builtins.isList (builtins.split
        "([a-z_]+)==([^ ]+) --hash=sha256:([0-9a-f]+)" (readFile (pins + "/wheels.txt")));

      # The dependencies are wheels too, as nixpkgs may lack the versions that µwgpu needs.
      native = builtins.fromJSON (readFile ./tools/nix/wheels.json);
      pythonIn = pkgs: pkgs."python${builtins.replaceStrings [ "." ] [ "" ] native.python}";

      # What Linux wheels expect of the system, and what wgpu loads to reach a driver.
      librariesIn = pkgs:
        pkgs.lib.makeLibraryPath [ pkgs.stdenv.cc.cc pkgs.zlib pkgs.vulkan-loader pkgs.libglvnd ];

      forEachSystem = make:
        builtins.mapAttrs (system: make nixpkgs.legacyPackages.${system}) native.systems;

      packagesFor = pkgs: wheels:
        let
          python = pythonIn pkgs;
          buildTools = python.withPackages (all: [ all.pip all.hatchling ]);

          # One file, which its registry's own client fetches and a pinned hash identifies.
          fetch = name: hash: tool: command: pkgs.runCommand name
            (hash // {
              outputHashMode = "flat";
              nativeBuildInputs = [ tool pkgs.cacert ];
              impureEnvVars = pkgs.lib.fetchers.proxyImpureEnvVars;
            })
            ''
              export HOME=$PWD
              mkdir fetched && cd fetched
              ${command}
              cp ./* $out
            '';

          unpackNpm = name:
            let
              pin = lock."node_modules/${name}";
              tarball = fetch "${name}-${pin.version}.tgz" { outputHash = pin.integrity; }
                pkgs.nodejs "npm pack ${name}@${pin.version}";
            in
            ''
              mkdir -p node_modules/${name}
              tar -xzf ${tarball} -C node_modules/${name} --strip-components=1
            '';

          # Of the wheels that suit the target, pip takes the one with this hash.
          fetchWheel = file: requirement: sha256: target:
            fetch file { outputHashAlgo = "sha256"; outputHash = sha256; } buildTools ''
              echo '${requirement} --hash=sha256:${sha256}' > ../requirements.txt
              python -m pip download --only-binary=:all: --no-deps --implementation=cp \
                ${target} --requirement ../requirements.txt
            '';

          copyBrowserWheel = pin:
            let
              file = "${elemAt pin 0}-${elemAt pin 1}.whl";
              wheel = fetchWheel file "${elemAt pin 0}==${elemAt pin 1}" (elemAt pin 2) (toString [
                "--platform=pyemscripten_${manifest.config.abi}_wasm32"
                "--python-version=${manifest.config.python}"
              ]);
            in
            ''
              install -D ${wheel} wheels/${file}
            '';

          copyNativeWheel = file:
            let
              # A wheel's name starts with its package and version, and ends with its platforms.
              parts = match "([^-]+)-([^-]+)-.*-([^-.]+)[^-]*[.]whl" file;
              wheel = fetchWheel file "${elemAt parts 0}==${elemAt parts 1}" wheels.${file}
                "--platform=${elemAt parts 2} --python-version=${native.python}";
            in
            ''
              install -D ${wheel} wheels/${file}
            '';

          # A virtual environment, so that the processes which the programs start find the packages.
          environment = pkgs.runCommand "uwgpu-environment-${project.version}"
            { nativeBuildInputs = [ buildTools pkgs.patchelf ]; }
            ''
              export HOME=$PWD
              ${toString (map copyNativeWheel (attrNames wheels))}
              python -m pip wheel --no-index --no-deps --no-build-isolation -w wheels ${self}
              ${python.interpreter} -m venv --without-pip $out
              python -m pip --python $out/bin/python install --no-index --ignore-installed wheels/*.whl
              ${pkgs.lib.optionalString pkgs.stdenv.isLinux ''
                find $out/lib -type f -regex '.*[.]so[.0-9]*' \
                  -exec patchelf --force-rpath --add-rpath ${librariesIn pkgs} {} +
              ''}
              $out/bin/python -c 'import duckdb, pyarrow, sklearn, wgpu.backends.wgpu_native'
            '';

          web-build = pkgs.runCommand "uwgpu-web-build-${project.version}"
            { nativeBuildInputs = [ environment ]; }
            ''
              ${toString (map unpackNpm (attrNames manifest.dependencies))}
              ${toString (map copyBrowserWheel browserWheels)}
              python -c 'import sys, pathlib, uwgpu.hosts.web_build.libraries as libraries
              libraries.assemble(*map(pathlib.Path, sys.argv[1:]))' node_modules wheels $out
            '';

          program = name: pkgs.runCommand "${name}-${project.version}"
            { nativeBuildInputs = [ pkgs.makeWrapper ]; meta.mainProgram = name; }
            ''
              makeWrapper ${environment}/bin/${name} $out/bin/${name} \
                --set-default UWGPU_WEB_BUILD ${web-build}
            '';
        in
        {
          inherit web-build;
          cli = program "uwgpu";
          web-server = program "uwgpu-server";
          default = program "uwgpu";
        };
    in
    {
      packages = forEachSystem packagesFor;

      devShells = forEachSystem (pkgs: _: {
        default = pkgs.mkShell {
          packages = [ (pythonIn pkgs) pkgs.hatch pkgs.uv pkgs.nodejs ];
          LD_LIBRARY_PATH = pkgs.lib.optionalString pkgs.stdenv.isLinux (librariesIn pkgs);
        };
      });
    };
}
