# Sourced by ./lade and ./dev: finds or installs pixi, and builds inside its environments.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

install_pixi() {
  local home=$root/.tools/pixi installer
  echo "Installing pixi into $home" >&2
  for installer in micromamba mamba conda; do
    if command -v "$installer" >/dev/null; then
      "$installer" create --quiet --yes --prefix "$home" --override-channels --channel conda-forge 'pixi>=0.69' >&2
      return
    fi
  done
  curl -fsSL https://pixi.sh/install.sh | PIXI_HOME=$home PIXI_NO_PATH_UPDATE=1 sh >&2
}

find_pixi() {
  pixi=$(command -v pixi || echo "$root/.tools/pixi/bin/pixi")
  [ -x "$pixi" ] || install_pixi
}

# use_environment NAME: installs the environment unless it is already there for this pixi.toml.
use_environment() {
  local stamp=$root/.pixi/envs/$1/.installed-from
  if ! cmp -s "$root/pixi.toml" "$stamp"; then
    find_pixi
    "$pixi" install --manifest-path "$root/pixi.toml" --environment "$1" >&2
    cp "$root/pixi.toml" "$stamp"
  fi
}

# within NAME COMMAND...: runs a command with that environment's programs first on PATH.
within() {
  local prefix=$root/.pixi/envs/$1
  use_environment "$1"
  shift
  PATH=$prefix/bin:$PATH CONDA_PREFIX=$prefix "$@"
}

# Installs the servers that the store tests start. Azurite is not on conda-forge.
use_azurite() {
  use_environment stores
  [ -x "$root/.pixi/azurite/bin/azurite-blob" ] ||
    within stores npm install --global --prefix "$root/.pixi/azurite" --ignore-scripts --no-audit --no-fund \
      --no-update-notifier --loglevel=error azurite@3.37.0 >&2
}

# Installs Spark, and the jars that give it Delta Lake and Iceberg.
use_spark() {
  local jars=$root/.pixi/spark-jars pom=$root/tests/harness/spark/pom.xml options=${MAVEN_OPTS:-}
  use_environment spark
  cmp -s "$pom" "$jars/.installed-from" && return
  rm -rf "$jars"
  # This Java brings certificates of its own, and so would not know an authority that was added to the machine's.
  [ ! -r /etc/ssl/certs/java/cacerts ] || options="-Djavax.net.ssl.trustStore=/etc/ssl/certs/java/cacerts $options"
  MAVEN_OPTS=$options JAVA_HOME=$root/.pixi/envs/spark/lib/jvm within spark \
    mvn --batch-mode --quiet --update-snapshots --file "$pom" \
    -Dmaven.repo.local="$root/.pixi/maven" -DoutputDirectory="$jars" \
    -DincludeGroupIds=io.delta,io.unitycatalog,org.apache.iceberg,org.postgresql dependency:copy-dependencies >&2 || return
  cp "$pom" "$jars/.installed-from"
}

# Installs the console's packages, unless they are those of its lock file.
use_console_packages() {
  local stamp=$root/console/node_modules/.installed-from
  use_environment console
  cmp -s "$root/console/package-lock.json" "$stamp" && return
  (cd "$root/console" && within console npm ci --loglevel=error >&2)
  cp "$root/console/package-lock.json" "$stamp"
}

# Builds the console into build/console, unless that is up to date. The next build of the program takes it in.
build_console() {
  local built=$root/build/console/console.js
  if [ -e "$built" ] && [ -z "$(find "$root/console" -name node_modules -prune -o -newer "$built" -print -quit)" ]; then
    return
  fi
  use_console_packages
  (cd "$root/console" && within console npm run --silent build >&2)
}

# build PRESET [TARGET...]: configures on first use, then builds. Callers side by side take turns.
build() {
  local preset=$1
  shift
  mkdir -p "$root/build"
  (
    cd "$root" || exit
    flock 9
    [ -f "build/$preset/build.ninja" ] || within default cmake --preset "$preset" --log-level=WARNING || exit
    within default cmake --build "build/$preset" --parallel "$(nproc)" --target "${@:-lade}"
  ) 9>"$root/build/$preset.lock" >&2 </dev/null
}

# configure_python PRESET: adds the extension for LADE_PYTHON to that build; by default for a Python 3.12.
configure_python() {
  local headers nanobind=$root/.pixi/envs/package/lib/python3.12/site-packages/nanobind
  use_environment package
  export LADE_PYTHON=${LADE_PYTHON:-$root/.pixi/envs/package/bin/python}
  headers=$("$LADE_PYTHON" -c "import sysconfig; print(sysconfig.get_path('include'))")
  (cd "$root" && within default cmake --preset "$1" --log-level=WARNING \
    -DLADE_PYTHON_INCLUDE="$headers" -DLADE_NANOBIND="$nanobind" >/dev/null)
}
