; A lane loads the two cells of its own row and columns, from rows of 16 elements.

define void @test(ptr addrspace(1) %out) {
  %m = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1) %out, i64 16, <2 x i64> zeroinitializer, i1 false)
  %cell = extractelement <64 x float> %m, i32 1
  store float %cell, ptr addrspace(1) %out
  ret void
}
declare <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32(ptr addrspace(1), i64, <2 x i64>, i1)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}

; ---- before
; b0:
;   %0: ptr1 = argument.0
;   %1: f32x2 = matrix.load %0, 1:i64, 16:i64
;   %2: f32 = extractlane %1, 1:i32
;   store.align.4 %0, %2
;   return
; ---- after
; b0:
;   %0: ptr1 = argument.0
;   %1: i32 = simdlane
;   %2: i32 = lshr %1, 4:i32
;   %3: i32 = shl %2, 2:i32
;   %4: i32 = lshr %1, 1:i32
;   %5: i32 = and %4, 3:i32
;   %6: i32 = or %3, %5
;   %7: i32 = lshr %1, 3:i32
;   %8: i32 = and %7, 1:i32
;   %9: i32 = shl %8, 1:i32
;   %10: i32 = and %1, 1:i32
;   %11: i32 = or %9, %10
;   %12: i32 = shl %11, 1:i32
;   %13: i32 = add %12, 1:i32
;   %14: i64 = cast.extend.unsigned %6
;   %15: i64 = shl %14, 4:i64
;   %16: ptr1 = offset.stride.4 %0, %15
;   %17: i64 = cast.extend.unsigned %12
;   %18: ptr1 = offset.stride.4 %16, %17
;   %19: ptr1 = offset.stride.1 %18, 4:i64
;   %20: f32 = load.align.4 %18
;   %21: f32 = load.align.4 %19
;   %22: f32x2 = compose %20, %21
;   store.align.4 %0, %21
;   return
