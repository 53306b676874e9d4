// Lit, textured copies of a mesh, and their shadows.

@group(2) @binding(0) var image: texture_2d<f32>;
@group(2) @binding(1) var image_sampler: sampler;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
}

struct Solid {
    @location(3) position_thickness: vec4f,
    @location(4) rotation: vec4f,
    @location(5) scale_shininess: vec4f,
    @location(6) color: vec4f,
    @location(7) ambient: vec4f,
    @location(8) specular: vec4f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) local: vec3f,
    @location(3) uv: vec2f,
    @location(4) color: vec4f,
    @location(5) ambient: vec4f,
    @location(6) specular_shininess: vec4f,
}

fn rotate(q: vec4f, v: vec3f) -> vec3f {
    let twist = 2.0 * cross(q.xyz, v);
    return v + q.w * twist + cross(q.xyz, twist);
}

fn place(vertex: Vertex, solid: Solid) -> vec3f {
    let local = vertex.position * solid.scale_shininess.xyz + vertex.normal * solid.position_thickness.w;
    return solid.position_thickness.xyz + rotate(solid.rotation, local);
}

@vertex
fn cast_shadow(vertex: Vertex, solid: Solid) -> @builtin(position) vec4f {
    return globals.shadow_camera * vec4f(place(vertex, solid), 1.0);
}

@vertex
fn occlude(vertex: Vertex, solid: Solid) -> @builtin(position) vec4f {
    return globals.camera * vec4f(place(vertex, solid), 1.0);
}

@vertex
fn vertex(vertex: Vertex, solid: Solid) -> Fragment {
    let position = place(vertex, solid);
    let normal = select(vertex.normal / solid.scale_shininess.xyz, vertex.normal, solid.position_thickness.w > 0.0);
    return Fragment(
        globals.camera * vec4f(position, 1.0),
        position,
        rotate(solid.rotation, normalize(normal)),
        vertex.position,
        vec2f(vertex.uv.x, 1.0 - vertex.uv.y),
        vec4f(to_linear(solid.color.rgb), solid.color.a),
        vec4f(to_linear(solid.ambient.rgb), solid.ambient.a),
        vec4f(to_linear(solid.specular.rgb), solid.scale_shininess.w),
    );
}

// Alternate octants of a sphere, with smooth edges. A spin about any axis shows in them.
fn octants(local: vec3f) -> f32 {
    let tilted = rotate(vec4f(0.2, 0.3, 0.1, 0.927), local);
    let side = clamp(tilted / max(fwidth(tilted), vec3f(1e-6)), vec3f(-1.0), vec3f(1.0));
    return 0.5 + 0.5 * side.x * side.y * side.z;
}

fn surroundings(direction: vec3f) -> vec3f {
    return mix(to_linear(globals.ground.rgb), to_linear(globals.sky.rgb), 0.5 + 0.5 * direction.y);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4f {
    let texel = textureSample(image, image_sampler, in.uv).rgb;
    let pattern = octants(in.local) * in.color.a;
    let color = mix(in.color.rgb * texel, vec3f(0.95), pattern);
    let specular = in.specular_shininess.rgb;
    let shininess = max(in.specular_shininess.a, 1.0);

    let to_eye = normalize(globals.eye - in.position);
    // Both sides of a triangle are lit, as the side that faces the eye.
    let facing = cross(dpdx(in.position), dpdy(in.position));
    let normal = normalize(in.normal) * select(-1.0, 1.0, dot(facing, in.normal) * dot(facing, to_eye) >= 0.0);

    var light = mix(in.ambient.rgb * texel, vec3f(0.95), pattern) * surroundings(normal);
    // A shiny surface mirrors a bright sky over a dark floor, the more at a glancing angle and the less colour it has.
    let horizon = mix(0.03, 0.55, smoothstep(-0.2, 0.7, reflect(-to_eye, normal).y));
    let metal = 1.0 - max(in.color.r, max(in.color.g, in.color.b));
    light += specular * horizon * mix(metal * metal, 0.5, pow(1.0 - saturate(dot(normal, to_eye)), 4.0));

    let shadow = sunlight(in.position, normal, 2.5);
    for (var index = 0; index < 4; index++) {
        let lamp = globals.lights[index];
        let offset = lamp.position.xyz - in.position * lamp.position.w;
        let distance = max(length(offset), 1e-9);
        let facing_lamp = saturate(dot(normal, offset / distance));
        let highlight = pow(max(dot(normal, normalize(offset / distance + to_eye)), 1e-6), shininess);
        let falloff = max(dot(lamp.attenuation.xyz, vec3f(1.0, distance, distance * distance)), 1e-3);
        let reaching = to_linear(lamp.color.rgb) / falloff * select(1.0, shadow, index == 0);
        light += reaching * (color * facing_lamp + specular * highlight * min(8.0 * facing_lamp, 1.0));
    }
    let haze = in.ambient.a * smoothstep(0.45, 1.5, length(in.position));
    return vec4f(mix(to_screen(light), globals.background.rgb, haze), 1.0);
}
