"""The quadruped of Clune et al. (2009), described once for both engines.

A pose is one vector: the torso's position, its quaternion (w, x, y, z), and the joint angles,
leg after leg. x is forward, y is left and z is up.
"""

from math import pi

GRAVITY = 9.8
FRICTION = 10.0
MAX_TORQUE = 100.0
START_HEIGHT = 0.2

TORSO_SIZE = (0.5, 0.3, 0.05)
TORSO_MASS = {"original": 10.0, "hardened": 100.0}
# Front left, back left, back right, front right.
HIPS = ((0.24, 0.1875), (-0.24, 0.1875), (-0.24, -0.1875), (0.24, -0.1875))
RADIUS, LENGTH = 0.02, 0.075
HIP_MASS, LIMB_MASS = 0.005, 0.5
HIP_STOP = pi / 2

FORE_AFT, LATERAL, KNEE = range(3)
LEGS, LEG_JOINTS = len(HIPS), 3
JOINTS = LEGS * LEG_JOINTS

X, Y, Z, QW, QX, QY, QZ, FIRST_ANGLE = range(8)
POSE_SIZE = FIRST_ANGLE + JOINTS
START_POSE = (0.0, 0.0, START_HEIGHT, 1.0, 0.0, 0.0, 0.0) + (0.0,) * JOINTS

_CAPSULE = f'<geometry><capsule radius="{RADIUS}" length="{LENGTH}"/></geometry>'
_COLOURS = {
    "torso": "0 0.45 0.7",
    "hip": "0.3 0.3 0.3",
    "thigh": "0.9 0.6 0",
    "shin": "0.8 0.35 0",
}


def urdf(torso_mass: float, visible: bool = False) -> str:
    """Only the shins collide, since a trial ends as soon as another part reaches the ground."""

    def link(part: str, leg: object, mass: float, inertia: str, place: str, shape: str) -> str:
        body = f'<inertial>{place}<mass value="{mass}"/>{inertia}</inertial>'
        if part == "shin":
            body += f"<collision>{place}{shape}</collision>"
        if visible:
            paint = f'<material name="{part}"><color rgba="{_COLOURS[part]} 1"/></material>'
            body += f"<visual>{place}{shape}{paint}</visual>"
        return f'<link name="{part}{leg}">{body}</link>'

    box = '<geometry><box size="{} {} {}"/></geometry>'.format(*TORSO_SIZE)
    sideways, hanging = f'<origin rpy="{pi / 2} 0 0"/>', f'<origin xyz="0 0 {-LENGTH / 2}"/>'
    limb = (LIMB_MASS, _capsule_inertia(LIMB_MASS), hanging, _CAPSULE)
    parts = [link("torso", "", torso_mass, _box_inertia(torso_mass), "", box)]
    for leg, (x, y) in enumerate(HIPS):
        parts += [
            link("hip", leg, HIP_MASS, _capsule_inertia(HIP_MASS), sideways, _CAPSULE),
            link("thigh", leg, *limb),
            link("shin", leg, *limb),
            _joint("torso", f"hip{leg}", f"{x} {y} 0", "0 -1 0", limit=HIP_STOP),
            _joint(f"hip{leg}", f"thigh{leg}", "0 0 0", "-1 0 0"),
            _joint(f"thigh{leg}", f"shin{leg}", f"0 0 {-LENGTH}", "0 -1 0"),
        ]
    return f'<robot name="quadruped">{"".join(parts)}</robot>'


def _joint(parent: str, child: str, place: str, axis: str, limit: float | None = None) -> str:
    stops = f'<limit lower="{-limit}" upper="{limit}"/>' if limit else ""
    return (
        f'<joint name="to_{child}" type="{"revolute" if limit else "continuous"}">'
        f'<parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{place}"/><axis xyz="{axis}"/>{stops}</joint>'
    )


def _inertia(xx: float, yy: float, zz: float) -> str:
    return f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/>'


def _box_inertia(mass: float) -> str:
    x, y, z = (mass * side**2 / 12 for side in TORSO_SIZE)
    return _inertia(y + z, x + z, x + y)


def _capsule_inertia(mass: float) -> str:
    """A solid capsule along z: a cylinder and two half spheres."""
    tube = mass * LENGTH / (LENGTH + 4 / 3 * RADIUS)
    caps = mass - tube
    across = tube * (RADIUS**2 / 4 + LENGTH**2 / 12)
    across += caps * (0.4 * RADIUS**2 + 0.375 * RADIUS * LENGTH + LENGTH**2 / 4)
    return _inertia(across, across, (tube / 2 + 0.4 * caps) * RADIUS**2)
