; The tile changes before the product, so the lanes must exchange what they loaded.
; expect: unchanged

@tile = addrspace(3) global [64 x float] undef

define void @test(ptr addrspace(1) %out) {
  %a = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p3f32(ptr addrspace(3) @tile, i64 8, <2 x i64> zeroinitializer, i1 false)
  store float 1.0, ptr addrspace(3) @tile
  %z = call <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float 0.0)
  %c = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float> %a, <64 x float> %a, <64 x float> %z)
  call void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float> %c, ptr addrspace(1) %out, i64 8, <2 x i64> zeroinitializer, i1 false)
  ret void
}
declare <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p3f32(ptr addrspace(3), i64, <2 x i64>, i1)
declare <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float)
declare <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(<64 x float>, <64 x float>, <64 x float>)
declare void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float>, ptr addrspace(1), i64, <2 x i64>, i1)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}

; ---- before and after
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
;   %15: i64 = shl %14, 3:i64
;   %16: ptr3 = offset.stride.4 @tile, %15
;   %17: i64 = cast.extend.unsigned %12
;   %18: ptr3 = offset.stride.4 %16, %17
;   %19: ptr3 = offset.stride.1 %18, 4:i64
;   %20: f32 = load.align.4 %18
;   %21: f32 = load.align.4 %19
;   %22: f32x2 = compose %20, %21
;   store.align.4 @tile, 1.0
;   %23: i32 = simdlane
;   %24: i32 = lshr %23, 4:i32
;   %25: i32 = shl %24, 2:i32
;   %26: i32 = lshr %23, 1:i32
;   %27: i32 = and %26, 3:i32
;   %28: i32 = or %25, %27
;   %29: i32 = lshr %23, 3:i32
;   %30: i32 = and %29, 1:i32
;   %31: i32 = shl %30, 1:i32
;   %32: i32 = and %23, 1:i32
;   %33: i32 = or %31, %32
;   %34: i32 = shl %33, 1:i32
;   %35: i32 = add %34, 1:i32
;   %36: i1 = compare.eq %28, %34
;   %37: i1 = compare.eq %28, %35
;   %38: f32x2 = compose 0.0, 0.0
;   %39: f32x2 = compose %20, %21
;   %40: f32x2 = compose 0.0, 0.0
;   %41: f32x2 = matrix.multiplyaccumulate %39, %39, %40
;   %42: f32 = extractlane %41, 0:i32
;   %43: f32 = extractlane %41, 1:i32
;   %44: f32x2 = compose %42, %43
;   %45: i32 = simdlane
;   %46: i32 = lshr %45, 4:i32
;   %47: i32 = shl %46, 2:i32
;   %48: i32 = lshr %45, 1:i32
;   %49: i32 = and %48, 3:i32
;   %50: i32 = or %47, %49
;   %51: i32 = lshr %45, 3:i32
;   %52: i32 = and %51, 1:i32
;   %53: i32 = shl %52, 1:i32
;   %54: i32 = and %45, 1:i32
;   %55: i32 = or %53, %54
;   %56: i32 = shl %55, 1:i32
;   %57: i32 = add %56, 1:i32
;   %58: i64 = cast.extend.unsigned %50
;   %59: i64 = shl %58, 3:i64
;   %60: ptr1 = offset.stride.4 %0, %59
;   %61: i64 = cast.extend.unsigned %56
;   %62: ptr1 = offset.stride.4 %60, %61
;   %63: ptr1 = offset.stride.1 %62, 4:i64
;   store.align.4 %62, %42
;   store.align.4.later %63, %43
;   return
