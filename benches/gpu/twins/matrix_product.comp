// A threadgroup makes 64 x 64 cells, 16 of the inner dimension at a time. Each of its four subgroups
// holds 4 x 4 matrices of 8 x 8 in Metal's lane layout, and a lane reads the row and columns that it needs.
layout(local_size_x = 128) in;
FLOATS(0, readonly, a)
FLOATS(1, readonly, b)
layout(binding = 3) writeonly buffer Result { float result[]; };
layout(binding = 4) readonly buffer Sizes { uint rows, columns, depth, a_stride, b_stride, result_stride; };

const uint A_ROW = 16 + 4, B_ROW = 64 + 4;
shared float a_tile[64 * A_ROW], b_tile[16 * B_ROW];

void main() {
    uint lane = gl_SubgroupInvocationID, group = gl_SubgroupID, thread = 32 * group + lane;
    uint top = 64 * gl_WorkGroupID.y, left = 64 * gl_WorkGroupID.x;
    uint cell_row = (lane >> 2 & 4) | (lane >> 1 & 3), cell_column = (lane >> 1 & 4) | (lane << 1 & 2);
    uint row = cell_row + group / 2 * 8, column = cell_column + group % 2 * 8;
    uint a_at = (top + thread / 2) * a_stride + thread % 2 * 8, b_at = thread / 8 * b_stride + left + thread % 8 * 8;
    vec2 sums[4][4];
    UNROLLED(i, 4) UNROLLED(j, 4) sums[i][j] = vec2(0);

    for (uint done = 0; done < depth; done += 16, a_at += 16, b_at += 16 * b_stride) {
        barrier();
        vec4 from_a[2] = {LOAD4(a, a_at), LOAD4(a, a_at + 4)}, from_b[2] = {LOAD4(b, b_at), LOAD4(b, b_at + 4)};
        UNROLLED(i, 8) {
            a_tile[thread / 2 * A_ROW + thread % 2 * 8 + i] = from_a[i / 4][i % 4];
            b_tile[thread / 8 * B_ROW + thread % 8 * 8 + i] = from_b[i / 4][i % 4];
        }
        barrier();
        UNROLLED(k, 16) UNROLLED(j, 4) {
            uint in_b = k * B_ROW + column + 16 * j;
            vec2 columns = vec2(b_tile[in_b], b_tile[in_b + 1]);
            UNROLLED(i, 4) sums[i][j] = fma(vec2(a_tile[(row + 16 * i) * A_ROW + k]), columns, sums[i][j]);
        }
    }
    UNROLLED(i, 4) UNROLLED(j, 4) UNROLLED(cell, 2) {
        result[(top + row + 16 * i) * result_stride + left + column + 16 * j + cell] = sums[i][j][cell];
    }
}
