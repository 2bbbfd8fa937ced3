#!/usr/bin/env bash
# `make env`: leaves .env/setup.bash, which gives ROS 2 and this package, built. Each step runs only when out of date.
set -eo pipefail
cd "$(dirname "$0")/.."
env_dir=$PWD/.env

use_sourced_ros() {
  # Asked from outside, since the nodes need ROS's own Python, not the one in .python-version.
  ros_python=$(cd / && python3 -c 'import sys; print(sys.executable)')
  "$ros_python" -m venv --system-site-packages "$env_dir/venv"
  # ROS may itself live in a virtual environment, which a new one does not inherit.
  purelib='import sysconfig; print(sysconfig.get_path("purelib"))'
  printf 'import site; site.addsitedir("%s")\n' "$("$ros_python" -c "$purelib")" \
    >"$("$env_dir/venv/bin/python" -c "$purelib")/sourced_ros.pth"
  # cv_bridge is built against the system's OpenCV and numpy 1, so pip must replace neither.
  grep -v opencv requirements.txt >"$env_dir/requirements.txt"
  "$env_dir/venv/bin/python" -m pip install -q 'numpy<2' 'pytest<8' -r "$env_dir/requirements.txt" -r tools/requirements.txt
  # ROS from wheels adds to the library path as Python starts, but only in its own environment.
  libraries=$("$ros_python" -c 'import os; print(os.getenv("LD_LIBRARY_PATH", ""))')
  {
    [[ $libraries == "${LD_LIBRARY_PATH:-}" ]] || printf 'export LD_LIBRARY_PATH=%q\n' "$libraries"
    printf '. "%s"\n' "$1/setup.bash" "$env_dir/venv/bin/activate"
  } >"$env_dir/ros.bash"
}

# The first prefix that is not our own is the user's installation or workspace.
sourced=$(tr : '\n' <<<"${AMENT_PREFIX_PATH:-}" | grep -vF "$env_dir" | while read -r prefix; do
  for root in "$prefix" "$prefix/.."; do [[ -n $prefix && -f $root/setup.bash ]] && echo "$root"; done
done | head -1) || true
wanted=$(cat requirements.txt tools/requirements.txt tools/bench/*.* <(echo "$PWD") | sha256sum)
previous=$(cat "$env_dir/sourced" 2>/dev/null || true)
if [[ $wanted != "$(cat "$env_dir/installed" 2>/dev/null)" || ${sourced:-$previous} != "$previous" ]]; then
  sourced=${sourced:-$previous}
  if [[ ${VIRTUAL_ENV:-} == "$env_dir"/* ]]; then unset PYTHONPATH AMENT_PREFIX_PATH COLCON_PREFIX_PATH; fi
  rm -rf "$env_dir" && mkdir "$env_dir"
  echo "make env: installing for ${sourced:-the open bench, which takes a few minutes}"
  if [[ $sourced ]]; then use_sourced_ros "$sourced"; else tools/bench/install.sh "$env_dir"; fi
  echo "$sourced" >"$env_dir/sourced"
  echo "$wanted" >"$env_dir/installed"
fi

# Sources are linked into the install, so only a new file or message needs a build.
layout=$({ find thermobs_ros config launch scripts -type f -not -path '*__pycache__*' | sort; cat CMakeLists.txt msg/*; } | sha256sum)
if [[ $layout != "$(cat "$env_dir/built" 2>/dev/null)" ]]; then
  . "$env_dir/ros.bash"
  find "$env_dir/install" -xtype l -delete 2>/dev/null || true
  # CMake refuses headers that lie inside the source folder, as .env's do, so it is given a folder of links.
  mkdir -p "$env_dir/source" && ln -sf "$PWD"/{CMakeLists.txt,package.xml,config,launch,msg,scripts,thermobs_ros} "$env_dir/source"
  colcon --log-base "$env_dir/log" build --paths "$env_dir/source" --symlink-install --merge-install \
    --build-base "$env_dir/build" --install-base "$env_dir/install" \
    --cmake-args -DBUILD_TESTING=OFF -DPython3_EXECUTABLE="$env_dir/venv/bin/python"
  printf '. "%s"\n' "$env_dir/ros.bash" "$env_dir/install/local_setup.bash" >"$env_dir/setup.bash"
  echo "$layout" >"$env_dir/built"
fi

# numba notices a change in a kernel's own file, but not in the kernels that it calls from other files.
kernels=$(grep -rlE --include='*.py' '^@(kernel|inner_kernel|inlined)' thermobs_ros | sort | xargs cat | sha256sum)
if [[ $kernels != "$(cat "$env_dir/compiled" 2>/dev/null)" ]]; then
  echo "make env: compiling the kernels"
  find "$env_dir/install" thermobs_ros -name '*.nb[ic]' -delete
  echo "$kernels" >"$env_dir/compiled"
fi
. "$env_dir/setup.bash"
cd "$env_dir" && python -c 'from thermobs_ros.core.warm_up import warm_up
from thermobs_ros.core.params import Config
from thermobs_ros.core.landing.params import LandingZoneParams
warm_up(Config(landing_zone=LandingZoneParams(enabled=True)))'
