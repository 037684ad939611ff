#include <metal_stdlib>
using namespace metal;

constant uint steps [[function_constant(0)]];

struct Fractal {
    float2 seed;
    float span;
};

kernel void paint(texture2d<float, access::write> canvas, constant Fractal& fractal,
                  uint2 pixel [[thread_position_in_grid]], uint2 size [[threads_per_grid]]) {
    float2 z = ((float2(pixel) + 0.5) / float2(size) - 0.5) * fractal.span;
    uint step = 0;
    for (; step < steps && dot(z, z) < 4; step++) {
        z = float2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + fractal.seed;
    }
    float heat = sqrt(float(step) / float(steps));
    canvas.write(float4(heat, heat * heat, 0.35 - 0.25 * heat, 1), pixel);
}

struct Corner {
    float2 position [[attribute(0)]];
    float2 uv [[attribute(1)]];
};

struct Surface {
    float4 clip [[position]];
    float2 uv;
};

// The picture leans back, so that its top is further away.
vertex Surface place(Corner in [[stage_in]], constant float& lean [[buffer(1)]]) {
    float distance = 1.4 + lean * in.position.y;
    return { float4(in.position.x, in.position.y * 0.8 + 0.15, 0.5, distance), in.uv };
}

fragment float4 shade(Surface in [[stage_in]], texture2d<float> picture) {
    constexpr sampler smooth(filter::linear);
    return picture.sample(smooth, in.uv);
}
