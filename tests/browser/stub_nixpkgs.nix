# As much of nixpkgs as flake.nix uses. A derivation is text: its name, its hash and its script.
let
  needed = (fromTOML (builtins.readFile ../../pyproject.toml)).project.dependencies;
  names = list: builtins.listToAttrs (map (name: { inherit name; value = name; }) list);
  python = {
    withPackages = choose: builtins.deepSeq (choose python.pkgs) "python";
    pkgs = { buildPythonPackage = package: package; }
      // names ([ "hatchling" "wgpu-py" ] ++ map (r: builtins.head (builtins.split "[<>=~;]" r)) needed);
  };
  pkgs = names [ "cacert" "hatch" "makeWrapper" "nodejs" "uv" "vulkan-loader" "zlib" ] // {
    python3 = python;
    stdenv = { isLinux = true; cc.cc = "gcc"; };
    mkShell = shell: builtins.length shell.packages + builtins.stringLength shell.LD_LIBRARY_PATH;
    runCommand = name: attributes: script:
      builtins.deepSeq attributes "<${name} ${attributes.outputHash or ""}\n${script}>";
    lib = {
      fetchers.proxyImpureEnvVars = [ ];
      makeLibraryPath = toString;
      optionalString = condition: text: if condition then text else "";
    };
  };
in
{ legacyPackages = { x86_64-linux = pkgs; aarch64-linux = pkgs; aarch64-darwin = pkgs; }; }
