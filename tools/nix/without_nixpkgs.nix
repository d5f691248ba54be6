# Builds the flake's packages where nixpkgs is out of reach, with this machine's tools in its place:
#
#   nix-build tools/nix/without_nixpkgs.nix --option sandbox false -A cli --argstr prefix FOLDER
#
# FOLDER/bin holds patchelf, and the Python of wheels.json with pip and Hatchling.
{ prefix }:
let
  inherit (builtins) concatStringsSep currentSystem getEnv;

  makeWrapper = ''
    makeWrapper() {
      mkdir -p "$(dirname "$2")"
      printf '#!/bin/sh\nexport %s="''${%s-%s}"\nexec %s "$@"\n' "$4" "$4" "$5" "$1" > "$2"
      chmod +x "$2"
    }
  '';

  runCommand = name: attributes: script: derivation (removeAttrs attributes [ "meta" ] // {
    inherit name;
    system = currentSystem;
    builder = "/bin/bash";
    # Without the `exit`, the last command replaces the shell, and Nix kills it as it ends.
    args = [ "-e" "-c" (makeWrapper + script + "exit") ];
    PATH = concatStringsSep ":"
      (map (input: "${input}/bin") attributes.nativeBuildInputs ++ [ (getEnv "PATH") ]);
  });

  pkgs = {
    inherit runCommand;
    python313 = { interpreter = "${prefix}/bin/python"; withPackages = _: prefix; };
    stdenv = { isLinux = true; cc.cc = prefix; };
    lib = {
      fetchers.proxyImpureEnvVars = [ "https_proxy" "NODE_EXTRA_CA_CERTS" "SSL_CERT_FILE" ];
      makeLibraryPath = _: "${prefix}/lib";
      optionalString = condition: text: if condition then text else "";
    };
  } // builtins.listToAttrs
    (map (name: { inherit name; value = prefix; }) [ "cacert" "makeWrapper" "nodejs" "patchelf" ]);

  outputs = (import ../../flake.nix).outputs {
    self = fetchGit ../..;
    nixpkgs.legacyPackages.${currentSystem} = pkgs;
  };
in
outputs.packages.${currentSystem}
