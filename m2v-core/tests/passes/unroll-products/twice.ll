; The loop around a product goes, although nothing asks for that.
; options: simd=native matrix-units

@tile = addrspace(3) global [64 x half] undef

define void @test(ptr addrspace(1) %out) {
entry:
  %a = call <64 x half> @air.simdgroup_matrix_8x8_load.v64f16.p3f16(ptr addrspace(3) @tile, i64 8, <2 x i64> zeroinitializer, i1 false)
  %z = call <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float 0.0)
  br label %loop
loop:
  %sum = phi <64 x float> [%z, %entry], [%c, %loop]
  %i = phi i32 [0, %entry], [%next, %loop]
  %c = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f16.v64f16.v64f32(<64 x half> %a, <64 x half> %a, <64 x float> %sum)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 2
  br i1 %more, label %loop, label %end
end:
  call void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float> %c, ptr addrspace(1) %out, i64 8, <2 x i64> zeroinitializer, i1 false)
  ret void
}
declare <64 x half> @air.simdgroup_matrix_8x8_load.v64f16.p3f16(ptr addrspace(3), i64, <2 x i64>, i1)
declare <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float)
declare <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f16.v64f16.v64f32(<64 x half>, <64 x half>, <64 x float>)
declare void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float>, ptr addrspace(1), i64, <2 x i64>, i1)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}

; ---- before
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
;   %16: ptr3 = offset.stride.2 @tile, %15
;   %17: i64 = cast.extend.unsigned %12
;   %18: ptr3 = offset.stride.2 %16, %17
;   %19: ptr3 = offset.stride.1 %18, 2:i64
;   %20: f16 = load.align.2 %18
;   %21: f16 = load.align.2 %19
;   %22: f16x2 = compose %20, %21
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
;   jump b1(0.0, 0.0, 0:i32)
; b1(%39: f32, %40: f32, %41: i32):
;   %42: f16x2 = compose %20, %21
;   %43: f32x2 = compose %39, %40
;   %44: f32x2 = matrix.multiplyaccumulate %42, %42, %43
;   %45: f32 = extractlane %44, 0:i32
;   %46: f32 = extractlane %44, 1:i32
;   %47: i32 = add %41, 1:i32
;   %48: i1 = compare.ult %47, 2:i32
;   branch %48, b1(%45, %46, %47), b2
; b2:
;   %49: f32x2 = compose %45, %46
;   %50: i32 = simdlane
;   %51: i32 = lshr %50, 4:i32
;   %52: i32 = shl %51, 2:i32
;   %53: i32 = lshr %50, 1:i32
;   %54: i32 = and %53, 3:i32
;   %55: i32 = or %52, %54
;   %56: i32 = lshr %50, 3:i32
;   %57: i32 = and %56, 1:i32
;   %58: i32 = shl %57, 1:i32
;   %59: i32 = and %50, 1:i32
;   %60: i32 = or %58, %59
;   %61: i32 = shl %60, 1:i32
;   %62: i32 = add %61, 1:i32
;   %63: i64 = cast.extend.unsigned %55
;   %64: i64 = shl %63, 3:i64
;   %65: ptr1 = offset.stride.4 %0, %64
;   %66: i64 = cast.extend.unsigned %61
;   %67: ptr1 = offset.stride.4 %65, %66
;   %68: ptr1 = offset.stride.1 %67, 4:i64
;   store.align.4 %67, %45
;   store.align.4.later %68, %46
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
;   %15: i64 = shl %14, 3:i64
;   %16: ptr3 = offset.stride.2 @tile, %15
;   %17: i64 = cast.extend.unsigned %12
;   %18: ptr3 = offset.stride.2 %16, %17
;   %19: ptr3 = offset.stride.1 %18, 2:i64
;   %20: f16 = load.align.2 %18
;   %21: f16 = load.align.2 %19
;   %22: f16x2 = compose %20, %21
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
;   jump b1
; b1:
;   %39: f16x2 = compose %20, %21
;   %40: f32x2 = compose 0.0, 0.0
;   %41: f32x2 = matrix.multiplyaccumulate %39, %39, %40
;   %42: f32 = extractlane %41, 0:i32
;   %43: f32 = extractlane %41, 1:i32
;   jump b2(%42, %43, 1:i32)
; b2(%44: f32, %45: f32, %46: i32):
;   %47: f16x2 = compose %20, %21
;   %48: f32x2 = compose %44, %45
;   %49: f32x2 = matrix.multiplyaccumulate %47, %47, %48
;   %50: f32 = extractlane %49, 0:i32
;   %51: f32 = extractlane %49, 1:i32
;   %52: i32 = add %46, 1:i32
;   %53: i1 = compare.ult %52, 2:i32
;   jump b3
; b3:
;   %54: f32x2 = compose %50, %51
;   %55: i32 = simdlane
;   %56: i32 = lshr %55, 4:i32
;   %57: i32 = shl %56, 2:i32
;   %58: i32 = lshr %55, 1:i32
;   %59: i32 = and %58, 3:i32
;   %60: i32 = or %57, %59
;   %61: i32 = lshr %55, 3:i32
;   %62: i32 = and %61, 1:i32
;   %63: i32 = shl %62, 1:i32
;   %64: i32 = and %55, 1:i32
;   %65: i32 = or %63, %64
;   %66: i32 = shl %65, 1:i32
;   %67: i32 = add %66, 1:i32
;   %68: i64 = cast.extend.unsigned %60
;   %69: i64 = shl %68, 3:i64
;   %70: ptr1 = offset.stride.4 %0, %69
;   %71: i64 = cast.extend.unsigned %66
;   %72: ptr1 = offset.stride.4 %70, %71
;   %73: ptr1 = offset.stride.1 %72, 4:i64
;   store.align.4 %72, %50
;   store.align.4.later %73, %51
;   return
