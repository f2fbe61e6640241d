"""The robot on PyBullet."""

import os
import struct
import tempfile
import weakref
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from harness import Array, needs

from . import robot

_FIX = "it comes with the extra 'gait', which needs a C++ compiler: pip install pybullet"
_JOINTS = tuple(range(robot.JOINTS))
_TORQUES = (robot.MAX_TORQUE,) * robot.JOINTS
_write_pose = struct.Struct(f"{robot.POSE_SIZE}d").pack_into


@cache
def library() -> Any:
    """PyBullet, less the banner that its C code writes to standard error."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as sink, needs("PyBullet", _FIX):
            os.dup2(sink.fileno(), 2)
            import pybullet
    finally:
        os.dup2(saved, 2)
        os.close(saved)
    return pybullet


class Scene:
    """A private client with the robot in it. The client ends when this object does."""

    def __init__(self, urdf: str) -> None:
        self.bullet = bullet = library()
        self.client = bullet.connect(bullet.DIRECT)
        weakref.finalize(self, _disconnect, self.client)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "robot.urdf")
            path.write_text(urdf, encoding="utf-8")
            self.body = bullet.loadURDF(
                str(path),
                (0, 0, robot.START_HEIGHT),
                flags=bullet.URDF_USE_INERTIA_FROM_FILE,
                physicsClientId=self.client,
            )

    def place(self, pose: Array) -> None:
        position, quaternion = pose[: robot.QW], pose[[robot.QX, robot.QY, robot.QZ, robot.QW]]
        self.bullet.resetBasePositionAndOrientation(self.body, position, quaternion, self.client)
        for joint, angle in enumerate(pose[robot.FIRST_ANGLE :]):
            self.bullet.resetJointState(self.body, joint, angle, physicsClientId=self.client)


def _disconnect(client: int) -> None:
    # At exit, PyBullet may have closed its clients already.
    if library().isConnected(client):
        library().disconnect(client)


def solver_iterations(torso_mass: float, time_step: float) -> int:
    """50, or as many more as the heavy torso needs: 120 at 4 ms.

    The solver starts afresh at each step, and converges slowly on light legs under a heavy load.
    With fewer, the motors give way far below their torque, and a standing robot's knees buckle.
    """
    return max(50, round(300 * torso_mass * time_step))


class BulletWorld(Scene):
    def __init__(self, torso_mass: float, time_step: float) -> None:
        super().__init__(robot.urdf(torso_mass))
        self.time_step = time_step
        self.pose = np.array(robot.START_POSE)
        self._buffer = self.pose.data
        bullet, here = self.bullet, {"physicsClientId": self.client}
        bullet.setGravity(0, 0, -robot.GRAVITY, **here)
        iterations = solver_iterations(torso_mass, time_step)
        bullet.setPhysicsEngineParameter(time_step, numSolverIterations=iterations, **here)
        plane = bullet.createCollisionShape(bullet.GEOM_PLANE, **here)
        ground = bullet.createMultiBody(0, plane, useMaximalCoordinates=True, **here)
        bullet.changeDynamics(ground, -1, lateralFriction=robot.FRICTION, **here)
        bullet.changeDynamics(self.body, -1, linearDamping=0, angularDamping=0, **here)
        for link in _JOINTS:
            # A contact's friction is the product of its two sides'.
            bullet.changeDynamics(self.body, link, lateralFriction=1, **here)
        self.start = bullet.saveState(**here)

    def reset(self) -> None:
        self.bullet.restoreState(self.start, physicsClientId=self.client)
        self.pose[:] = robot.START_POSE

    def bend(self, angles: Array) -> None:
        self.pose[robot.FIRST_ANGLE :] = angles
        self.place(self.pose)

    def step(self, speeds: Array) -> None:
        bullet, client, body = self.bullet, self.client, self.body
        bullet.setJointMotorControlArray(
            body,
            _JOINTS,
            bullet.VELOCITY_CONTROL,
            targetVelocities=speeds.tolist(),
            forces=_TORQUES,
            physicsClientId=client,
        )
        bullet.stepSimulation(client)
        position, (x, y, z, w) = bullet.getBasePositionAndOrientation(body, client)
        angles = [joint[0] for joint in bullet.getJointStates(body, _JOINTS, client)]
        _write_pose(self._buffer, 0, *position, w, x, y, z, *angles)

    def failed(self) -> bool:
        return False
