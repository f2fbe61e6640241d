"""The robot on MuJoCo.

PyBullet's motor is a constraint on a joint's speed, with a limit on its torque. MuJoCo's
actuators are springs, but its dry friction is such a constraint, aiming for a speed of zero. So
each joint has `MAX_TORQUE` of friction, and every step moves that aim to the motor's speed.
"""

import logging
from typing import Any

import harness
from harness import Array

from . import robot

# Impedances near 1 make constraints rigid. The defaults are too soft for motors this strong.
_RIGID_JOINT, _RIGID_GROUND = 0.9999, 0.999


@harness.kernel
def aim_motors(accelerations: Array, speeds: Array, present: Array, time_step: float) -> None:
    """Set the constraints' reference accelerations. The joints' friction rows come first."""
    for joint in range(robot.JOINTS):
        accelerations[joint] = (speeds[joint] - present[joint]) / time_step


def library() -> Any:
    with harness.needs("MuJoCo", "it comes with the extra 'mujoco': pip install mujoco"):
        import mujoco
    return mujoco


def _build(mujoco: Any, torso_mass: float, time_step: float) -> Any:
    spec = mujoco.MjSpec.from_string(robot.urdf(torso_mass))
    spec.option.timestep = time_step
    spec.option.gravity = (0, 0, -robot.GRAVITY)
    # At this friction, the default pyramids let the feet sink through the ground.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    off = mujoco.mjtDisableBit
    spec.option.disableflags = int(off.mjDSBL_ISLAND) | int(off.mjDSBL_AUTORESET)
    stiffest = 2 * time_step
    for joint in spec.joints:
        joint.frictionloss = robot.MAX_TORQUE
        joint.solimp_friction[:2] = joint.solimp_limit[:2] = _RIGID_JOINT
        joint.solref_limit[0] = stiffest
    for shin in spec.geoms:
        shin.conaffinity = 0
    torso = spec.body("torso")
    torso.pos = (0, 0, robot.START_HEIGHT)
    torso.add_freejoint()
    ground = spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), priority=1)
    ground.friction[0] = robot.FRICTION
    ground.solref[0] = stiffest
    ground.solimp[:2] = _RIGID_GROUND
    return spec.compile()


class MujocoWorld:
    def __init__(self, torso_mass: float, time_step: float) -> None:
        mujoco = library()
        # With no handler, MuJoCo writes its warnings to a file in the working directory.
        if mujoco.get_mju_user_warning() is None:
            mujoco.set_mju_user_warning(logging.getLogger("mujoco").warning)
        self.mujoco, self.time_step = mujoco, time_step
        self.model = _build(mujoco, torso_mass, time_step)
        self.data = mujoco.MjData(self.model)
        self.pose = self.data.qpos
        self.joint_speeds = self.data.qvel[-robot.JOINTS :]

    def reset(self) -> None:
        self.mujoco.mj_resetData(self.model, self.data)

    def bend(self, angles: Array) -> None:
        self.pose[robot.FIRST_ANGLE :] = angles

    def step(self, speeds: Array) -> None:
        self.mujoco.mj_step1(self.model, self.data)
        aim_motors(self.data.efc_aref, speeds, self.joint_speeds, self.time_step)
        self.mujoco.mj_step2(self.model, self.data)

    def failed(self) -> bool:
        return bool(self.data.warning.number.any())
