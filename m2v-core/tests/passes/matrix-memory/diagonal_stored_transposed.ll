; A cell is on the diagonal if its row is its column. In a transposed store, a lane's two cells lie a row apart.

define void @test(ptr addrspace(1) %out) {
  %m = call <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float 3.0)
  call void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float> %m, ptr addrspace(1) %out, i64 16, <2 x i64> zeroinitializer, i1 true)
  ret void
}
declare <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float)
declare void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float>, ptr addrspace(1), i64, <2 x i64>, i1)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}

; ---- before
; b0:
;   %0: ptr1 = argument.0
;   %1: f32x2 = matrix.diagonal 3.0
;   %2: f32 = extractlane %1, 0:i32
;   %3: f32 = extractlane %1, 1:i32
;   %4: f32x2 = compose %2, %3
;   matrix.store %4, %0, 16:i64, 1:i64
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
;   %14: i1 = compare.eq %6, %12
;   %15: f32 = select %14, 3.0, 0.0
;   %16: i1 = compare.eq %6, %13
;   %17: f32 = select %16, 3.0, 0.0
;   %18: f32x2 = compose %15, %17
;   %19: f32x2 = compose %15, %17
;   %20: i32 = simdlane
;   %21: i32 = lshr %20, 4:i32
;   %22: i32 = shl %21, 2:i32
;   %23: i32 = lshr %20, 1:i32
;   %24: i32 = and %23, 3:i32
;   %25: i32 = or %22, %24
;   %26: i32 = lshr %20, 3:i32
;   %27: i32 = and %26, 1:i32
;   %28: i32 = shl %27, 1:i32
;   %29: i32 = and %20, 1:i32
;   %30: i32 = or %28, %29
;   %31: i32 = shl %30, 1:i32
;   %32: i32 = add %31, 1:i32
;   %33: i64 = cast.extend.unsigned %25
;   %34: ptr1 = offset.stride.4 %0, %33
;   %35: i64 = cast.extend.unsigned %31
;   %36: i64 = shl %35, 4:i64
;   %37: ptr1 = offset.stride.4 %34, %36
;   %38: ptr1 = offset.stride.1 %37, 64:i64
;   store.align.4 %37, %15
;   store.align.4.later %38, %17
;   return
