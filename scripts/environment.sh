# Sourced by the other scripts. Builds whatever is missing, outside the checkout, and
# sets the variables that run QGIS with this checkout as its only plugin.
# Once everything exists it starts no program, so it adds no noticeable time.

checkout=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd -P)
cache=${HABITRACE_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/habitrace-dev}
qgis_version=${HABITRACE_QGIS_VERSION:-3.44}
qgis=$cache/qgis-$qgis_version
read -r python_version <"$checkout/.python-version"
python=$cache/python-$python_version
state=$cache/checkouts/${checkout//[^A-Za-z0-9]/_}
plugins=$state/profiles/default/python/plugins

# Takes a folder, then the packages to install there unless that has been done.
install_once() {
    local conda folder=$1
    shift
    [[ -e $folder/.complete ]] && return
    conda=$(command -v micromamba mamba conda | head -n 1) || true
    if [[ -z $conda ]]; then
        echo "Install micromamba, mamba or conda first: QGIS comes from conda-forge." >&2
        exit 1
    fi
    echo "Installing $1 in $folder" >&2
    rm -rf "$folder"
    "$conda" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge \
        "$@" >&2
    touch "$folder/.complete"
}

create_profile() {
    mkdir -p "$plugins" "$state/profiles/default/QGIS"
    printf '[PythonPlugins]\nhabitrace=true\n' >"$state/profiles/default/QGIS/QGIS3.ini"
    ln -sfn "$checkout" "$plugins/habitrace"
}

# What activating the conda environment would do, without the time that it takes.
activate_qgis() {
    export PATH=$qgis/bin:$python/bin:$PATH QGIS_PREFIX_PATH=$qgis QT_PLUGIN_PATH=$qgis/plugins
    export PYTHONPATH=$qgis/share/qgis/python:$qgis/share/qgis/python/plugins
    export GDAL_DATA=$qgis/share/gdal GDAL_DRIVER_PATH=$qgis/lib/gdalplugins
    export PROJ_DATA=$qgis/share/proj QGIS_CUSTOM_CONFIG_PATH=$state
    export QT_QPA_PLATFORM=${QT_QPA_PLATFORM:-offscreen}
}

# The links dangle if the environment or the weights are deleted, which sets them up again.
set_up_worker() (
    activate_qgis
    qgis_process run habitrace:setup >&2
    PYTHONPATH=$plugins python -P - "$state" <<'END'
import sys
from pathlib import Path
from habitrace.worker.environment import worker_python
from habitrace.worker.locations import pretrained_folder

for name, target in ("worker", worker_python().parents[1]), ("pretrained", pretrained_folder()):
    Path(sys.argv[1], name).unlink(missing_ok=True)
    Path(sys.argv[1], name).symlink_to(target)
END
    echo "${HABITRACE_HOME:-}" >"$state/ready"
)

worker_is_ready() {
    local home
    [[ -e $state/worker/bin/python && -d $state/pretrained &&
        $state/ready -nt $checkout/worker/jobs/setup.py &&
        $state/ready -nt $checkout/models/sam/files.py &&
        $state/ready -nt $checkout/worker/requirements.txt &&
        $state/ready -nt $checkout/worker/requirements-training.txt &&
        $state/ready -nt $checkout/worker/constraints.txt ]] &&
        read -r home <"$state/ready" && [[ $home == "${HABITRACE_HOME:-}" ]]
}

if ! [[ -e $qgis/.complete && -e $python/.complete && -e $plugins/habitrace ]] || ! worker_is_ready; then
    mkdir -p "$cache"
    {
        # Two first runs at once must not install over each other. macOS has no flock.
        if command -v flock >/dev/null; then flock 9; fi
        install_once "$qgis" "qgis=$qgis_version" pytest
        install_once "$python" "python=$python_version" # The worker's. QGIS is built for older ones.
        [[ -e $plugins/habitrace ]] || create_profile
        worker_is_ready || set_up_worker
    } 9>"$cache/lock"
fi
