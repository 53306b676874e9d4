// Vectors and quaternions. A quaternion is a vec4f whose w is its real part.

const TAU = 6.2831853;
// The least squared length from which a direction is taken. It is about a hundred times the smallest normal f32.
const MIN_LENGTH_SQUARED = 1e-36;

// A vector turned by a unit quaternion.
fn rotate(rotation: vec4f, v: vec3f) -> vec3f {
    let twice_cross = 2.0 * cross(rotation.xyz, v);
    return v + rotation.w * twice_cross + cross(rotation.xyz, twice_cross);
}

// A vector turned by the inverse of a unit quaternion.
fn rotate_inverse(rotation: vec4f, v: vec3f) -> vec3f {
    return rotate(vec4f(-rotation.xyz, rotation.w), v);
}

// The unit vector along `v`, or `fallback` if `v` is too short to have a direction.
fn normalize_or(v: vec3f, fallback: vec3f) -> vec3f {
    return select(fallback, v * inverseSqrt(max(dot(v, v), MIN_LENGTH_SQUARED)), dot(v, v) > MIN_LENGTH_SQUARED);
}

fn length_squared(v: vec3f) -> f32 {
    return dot(v, v);
}
