# As much of nixpkgs as flake.nix uses. A derivation is text: its name, its hash and its script.
let
  names = list: builtins.listToAttrs (map (name: { inherit name; value = name; }) list);
  programs = [ "cacert" "hatch" "makeWrapper" "nodejs" "patchelf" "uv" ];
  pkgs = names (programs ++ [ "libglvnd" "vulkan-loader" "zlib" ]) // {
    python313 = {
      interpreter = "python";
      withPackages = choose: builtins.deepSeq (choose (names [ "hatchling" "pip" ])) "python";
    };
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
