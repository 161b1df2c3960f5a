# shellcheck shell=bash
# Sourced by the scripts in this folder. Exports JAVA_HOME as a JDK 25 or later, or exits with advice.

# Reads the JDK's release file, since starting a JVM to ask would cost more than a small join.
is_recent_jdk() {
  local line
  [[ -x $1/bin/java && -r $1/release ]] || return 1
  while read -r line; do
    if [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]]; then
      ((BASH_REMATCH[1] >= 25))
      return
    fi
  done <"$1/release"
  return 1
}

use_first_recent_jdk() {
  local home
  for home in "$@"; do
    if is_recent_jdk "$home"; then
      export JAVA_HOME=$home
      return 0
    fi
  done
  return 1
}

find_java() {
  local on_path
  use_first_recent_jdk "${JAVA_HOME:-}" && return
  on_path=$(command -v java) && on_path=$(readlink -f "$on_path") &&
    use_first_recent_jdk "${on_path%/bin/java}" && return
  use_first_recent_jdk /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
    {,"${HOME:-}"}/Library/Java/JavaVirtualMachines/*/Contents/Home \
    {/opt/homebrew,/usr/local}/opt/openjdk*/libexec/openjdk.jdk/Contents/Home \
    "${SDKMAN_DIR:-${HOME:-}/.sdkman}"/candidates/java/* "${HOME:-}"/.jdks/* && return
  # A version manager's shim is a script, so only the JVM behind it knows its home.
  use_first_recent_jdk "$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')" && return
  echo "Rabbet needs JDK 25 or later: install one from https://adoptium.net, or point JAVA_HOME at one." >&2
  exit 1
}

find_java
