"""Starts the graph for any number of cameras. mono, dual and triple.launch.py include this file.

Each camera's five nodes share a process, so that no frame is copied between them. The classifier and fusion
have one each: a fault in the GPU must not stop the frames, and fusion must outlive the rest to report them lost.
The landing zone has one too, so that it can give way to all of these.
"""

import sys
import time
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, TimerAction
from launch.events import matches_action
from launch.events.process import SignalProcess
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription
from thermobs_ros.core.errors import BAD_INPUT_EXIT_CODE, InputError
from thermobs_ros.core.params import Config, misspellings, refuse_unknown
from thermobs_ros.core.pipeline import STAGES
from thermobs_ros.io.config import CONFIG_DIR
from thermobs_ros.nodes.runtime.settings import (
    ARGUMENTS,
    CAMERA_STAGES,
    is_true,
    large_frame_environment,
    settings_from,
)
from thermobs_ros.nodes.runtime.watchdog import BEAT_S, Life, Watchdog

_LAUNCH_ARGUMENTS = {
    "namespace": ("", "For every node and topic but /diagnostics."),
    "use_sim_time": ("false", "true with `ros2 bag play --clock`."),
    "rviz": ("false", "true starts rviz."),
    "sound": ("false", "true speaks the alert, with espeak-ng."),
}
_OWN_FILES = ("mono.launch.py", "dual.launch.py", "triple.launch.py", "graph.launch.py")
_USUAL_PATIENCE_S = 4.0
_PATIENCE_S = {"classifier": 10.0, "landing_zone": 30.0}  # one may share its GPU, and the other gets spare CPU only


def generate_launch_description() -> LaunchDescription:
    declared = {name: ("", text) for name, text in ARGUMENTS.items()} | _LAUNCH_ARGUMENTS
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in declared.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_start)])


def _start(context: LaunchContext) -> list[Any]:
    given, stage_names = context.launch_configurations, list(Config().declarations())
    known = [*ARGUMENTS, *_LAUNCH_ARGUMENTS, *stage_names]
    if any(Path(word).name in _OWN_FILES for word in sys.argv):
        refuse_unknown([word.partition(":=")[0] for word in sys.argv if ":=" in word], known)
    # In a launch file of the user's, other names may be theirs, but not within our sections.
    refuse_unknown([name for name in given if name.rpartition(".")[0] in vars(Config())], stage_names)
    for remark in misspellings([name for name, value in given.items() if value], known):
        get_logger("thermobs").warning(remark)
    values = {name: given[name] for name in ARGUMENTS if given[name]} | {
        name: is_true(name, given[name]) if isinstance(Config().get(name), bool) else given[name]
        for name in stage_names
        if name in given
    }
    settings = settings_from(values)  # a mistake stops here, in one line, before any process starts
    parameters = {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}
    parameters["use_sim_time"] = is_true("use_sim_time", given["use_sim_time"])
    namespace, cameras = given["namespace"] or None, [feed.camera.name for feed in settings.feeds]
    shares = {
        name: {"stages": list(CAMERA_STAGES), "only_camera": ParameterValue(name, value_type=str)} for name in cameras
    }
    actions = []
    for name, share in shares.items():
        actions += _process("graph", name, namespace, parameters | share)
    for stage in STAGES.values():
        if stage.is_shared and settings.runs(stage):
            actions += _process(stage.name, stage.name, namespace, parameters)
    if is_true("sound", given["sound"]):
        actions.append(Node(package="thermobs_ros", executable="sounder", namespace=namespace, respawn=True))
    if is_true("rviz", given["rviz"]):
        arguments = ["-d", str(CONFIG_DIR / "thermobs.rviz"), "-f", settings.body_frame]
        remappings = [("front/overlay", f"{cameras[len(cameras) // 2]}/overlay")]
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=arguments,
                remappings=remappings,
                additional_env=large_frame_environment(),
            )
        )
    return actions


def _process(
    executable: str, label: str, namespace: str | None, parameters: dict[str, Any], life: Life | None = None
) -> list[Any]:
    """It is started again when it ends, and ended when it hangs."""
    life, heartbeat, started_s = life or Life(), NamedTemporaryFile(prefix="thermobs-"), time.monotonic()  # noqa: SIM115
    watchdog = Watchdog(Path(heartbeat.name), _PATIENCE_S.get(executable, _USUAL_PATIENCE_S) * life.back_off)

    def watch(context: LaunchContext) -> None:
        if context.is_shutdown or node.return_code is not None:
            return
        if watchdog.has_hung():
            get_logger(label).error("it hangs, and is being restarted")
            context.emit_event_sync(SignalProcess(signal_number="SIGKILL", process_matcher=matches_action(node)))
        else:
            context.asyncio_loop.call_later(BEAT_S, watch, context)

    def on_exit(event: Any, context: LaunchContext) -> list[TimerAction]:
        heartbeat.close()
        if context.is_shutdown:
            return []
        if event.returncode == BAD_INPUT_EXIT_CODE and not life.restarts:
            raise InputError(f"{label} cannot start: see its message above")
        next_life = life.next_after(time.monotonic() - started_s)
        again = _process(executable, label, namespace, parameters, next_life)
        return [TimerAction(period=next_life.delay_s, actions=again)]

    node = Node(
        package="thermobs_ros",
        executable=executable,
        exec_name=label,
        namespace=namespace,
        parameters=[parameters | {"restarts": life.restarts, "heartbeat": heartbeat.name}],
        additional_env=large_frame_environment(hears_a_driver=True) if executable == "graph" else {},
        output="screen",
        on_exit=on_exit,
    )
    return [node, OpaqueFunction(function=watch)]
