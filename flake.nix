{
  description = "µwgpu: verified GPU compute microbenchmarks on WebGPU";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs = { self, nixpkgs }:
    let
      inherit (builtins) elemAt head match readFile;

      # Versions, dependencies and hashes all come from the files that the other builds use.
      project = (fromTOML (readFile ./pyproject.toml)).project;
      pins = ./packages/core/src/uwgpu/hosts/web_build/pins;
      manifest = builtins.fromJSON (readFile (pins + "/package.json"));
      lock = (builtins.fromJSON (readFile (pins + "/package-lock.json"))).packages;
      wheels = builtins.filter builtins.isList (builtins.split
        "([a-z_]+)==([^ ]+) --hash=sha256:([0-9a-f]+)" (readFile (pins + "/wheels.txt")));

      forEachSystem = make: builtins.listToAttrs (map
        (name: { inherit name; value = make nixpkgs.legacyPackages.${name}; })
        [ "x86_64-linux" "aarch64-linux" "aarch64-darwin" ]);

      packagesFor = pkgs:
        let
          python = pkgs.python3;
          dependency = requirement:
            let name = head (match "([a-z0-9-]+).*" requirement);
            in python.pkgs.${if name == "wgpu" then "wgpu-py" else name};

          uwgpu = python.pkgs.buildPythonPackage {
            pname = project.name;
            inherit (project) version;
            src = self;
            pyproject = true;
            build-system = [ python.pkgs.hatchling ];
            dependencies = map dependency project.dependencies;
            pythonImportsCheck = [ "uwgpu_cli" "uwgpu_web_server.command" ];
          };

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

          copyWheel = pin:
            let
              name = "${elemAt pin 0}-${elemAt pin 1}.whl";
              wheel = fetch name { outputHashAlgo = "sha256"; outputHash = elemAt pin 2; }
                (python.withPackages (all: [ all.pip ])) ''
                python -m pip download --only-binary=:all: --no-deps --implementation=cp \
                  --platform=pyemscripten_${manifest.config.abi}_wasm32 \
                  --python-version=${manifest.config.python} ${elemAt pin 0}==${elemAt pin 1}
              '';
            in
            ''
              install -D ${wheel} wheels/${name}
            '';

          web-build = pkgs.runCommand "uwgpu-web-build-${project.version}"
            { nativeBuildInputs = [ (python.withPackages (_: [ uwgpu ])) ]; }
            ''
              ${toString (map unpackNpm (builtins.attrNames manifest.dependencies))}
              ${toString (map copyWheel wheels)}
              python -c 'import sys, pathlib, uwgpu.hosts.web_build.libraries as libraries
              libraries.assemble(*map(pathlib.Path, sys.argv[1:]))' node_modules wheels $out
            '';

          # An environment, so that the processes that these programs start find the packages too.
          program = name: pkgs.runCommand "${name}-${project.version}"
            { nativeBuildInputs = [ pkgs.makeWrapper ]; meta.mainProgram = name; }
            ''
              makeWrapper ${python.withPackages (_: [ uwgpu ])}/bin/${name} $out/bin/${name} \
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

      devShells = forEachSystem (pkgs: {
        default = pkgs.mkShell {
          packages = [ pkgs.python3 pkgs.hatch pkgs.uv pkgs.nodejs ];
          # Wheels from an index expect these libraries of the system.
          LD_LIBRARY_PATH = pkgs.lib.optionalString pkgs.stdenv.isLinux
            (pkgs.lib.makeLibraryPath [ pkgs.stdenv.cc.cc pkgs.zlib pkgs.vulkan-loader ]);
        };
      });
    };
}
