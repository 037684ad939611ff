; Two products of one sum are one instruction. Zeros fill its lower rows.
; options: simd=native matrix-units

@tile = addrspace(3) global [64 x half] undef

define void @test(ptr addrspace(1) %out) {
  %a = call <64 x half> @air.simdgroup_matrix_8x8_load.v64f16.p3f16(ptr addrspace(3) @tile, i64 8, <2 x i64> zeroinitializer, i1 false)
  %z = call <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float 0.0)
  %b = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f16.v64f16.v64f32(<64 x half> %a, <64 x half> %a, <64 x float> %z)
  %c = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f16.v64f16.v64f32(<64 x half> %a, <64 x half> %a, <64 x float> %b)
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
;   %13: i64 = cast.extend.unsigned %6
;   %14: i64 = shl %13, 3:i64
;   %15: ptr3 = offset.stride.2 @tile, %14
;   %16: i64 = cast.extend.unsigned %12
;   %17: ptr3 = offset.stride.2 %15, %16
;   %18: ptr3 = offset.stride.1 %17, 2:i64
;   %19: f16 = load.align.2 %17
;   %20: f16 = load.align.2 %18
;   %21: f16x2 = compose %19, %20
;   %22: f32x2 = compose 0.0, 0.0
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
;   %34: i32 = shl %28, 2:i32
;   %35: i32 = add %34, %33
;   %36: ptr3 = offset.stride.4 @tile, %35
;   %37: i32 = load.align.4 %36
;   %38: i32 = simdlane
;   %39: i32 = lshr %38, 4:i32
;   %40: i32 = shl %39, 2:i32
;   %41: i32 = lshr %38, 1:i32
;   %42: i32 = and %41, 3:i32
;   %43: i32 = or %40, %42
;   %44: i32 = lshr %38, 3:i32
;   %45: i32 = and %44, 1:i32
;   %46: i32 = shl %45, 1:i32
;   %47: i32 = and %38, 1:i32
;   %48: i32 = or %46, %47
;   %49: i32 = lshr %43, 1:i32
;   %50: i32 = and %43, 1:i32
;   %51: i32 = shl %48, 4:i32
;   %52: i32 = shl %49, 1:i32
;   %53: i32 = add %51, %52
;   %54: i32 = add %53, %50
;   %55: ptr3 = offset.stride.2 @tile, %54
;   %56: i16 = load.align.2 %55
;   %57: ptr3 = offset.stride.1 %55, 16:i64
;   %58: i16 = load.align.2 %57
;   %59: i32 = cast.extend.unsigned %56
;   %60: i32 = cast.extend.unsigned %58
;   %61: i32 = shl %60, 16:i32
;   %62: i32 = or %59, %61
;   %63: f32x2 = matrix.packedproduct.half %37, %62, %22
;   %64: f32 = extractlane %63, 0:i32
;   %65: f32 = extractlane %63, 1:i32
;   %66: f32x2 = compose %64, %65
;   %67: f32x2 = matrix.packedproduct.half %37, %62, %66
;   %68: f32 = extractlane %67, 0:i32
;   %69: f32 = extractlane %67, 1:i32
;   %70: ptr1 = offset.stride.4 %0, %14
;   %71: ptr1 = offset.stride.4 %70, %16
;   %72: ptr1 = offset.stride.1 %71, 4:i64
;   store.align.4 %71, %68
;   store.align.4.later %72, %69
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
;   %13: i64 = cast.extend.unsigned %6
;   %14: i64 = shl %13, 3:i64
;   %15: i64 = cast.extend.unsigned %12
;   %16: f32x2 = compose 0.0, 0.0
;   %17: i32 = simdlane
;   %18: i32 = lshr %17, 4:i32
;   %19: i32 = shl %18, 2:i32
;   %20: i32 = lshr %17, 1:i32
;   %21: i32 = and %20, 3:i32
;   %22: i32 = or %19, %21
;   %23: i32 = lshr %17, 3:i32
;   %24: i32 = and %23, 1:i32
;   %25: i32 = shl %24, 1:i32
;   %26: i32 = and %17, 1:i32
;   %27: i32 = or %25, %26
;   %28: i32 = shl %22, 2:i32
;   %29: i32 = add %28, %27
;   %30: ptr3 = offset.stride.4 @tile, %29
;   %31: i32 = load.align.4 %30
;   %32: i32 = simdlane
;   %33: i32 = lshr %32, 4:i32
;   %34: i32 = shl %33, 2:i32
;   %35: i32 = lshr %32, 1:i32
;   %36: i32 = and %35, 3:i32
;   %37: i32 = or %34, %36
;   %38: i32 = lshr %32, 3:i32
;   %39: i32 = and %38, 1:i32
;   %40: i32 = shl %39, 1:i32
;   %41: i32 = and %32, 1:i32
;   %42: i32 = or %40, %41
;   %43: i32 = lshr %37, 1:i32
;   %44: i32 = and %37, 1:i32
;   %45: i32 = shl %42, 4:i32
;   %46: i32 = shl %43, 1:i32
;   %47: i32 = add %45, %46
;   %48: i32 = add %47, %44
;   %49: ptr3 = offset.stride.2 @tile, %48
;   %50: i16 = load.align.2 %49
;   %51: ptr3 = offset.stride.1 %49, 16:i64
;   %52: i16 = load.align.2 %51
;   %53: i32 = cast.extend.unsigned %50
;   %54: i32 = cast.extend.unsigned %52
;   %55: i32 = shl %54, 16:i32
;   %56: i32 = or %53, %55
;   %57: ptr1 = offset.stride.4 %0, %14
;   %58: ptr1 = offset.stride.4 %57, %15
;   %59: ptr1 = offset.stride.1 %58, 4:i64
;   %60: f32x4 = subgroup.matrixproduct.half %31, %31, 0:i32, 0:i32, %56, %56, 0.0, 0.0, 0.0, 0.0
;   %61: f32 = extractlane %60, 0:i32
;   %62: f32 = extractlane %60, 1:i32
;   %63: f32 = extractlane %60, 2:i32
;   %64: f32 = extractlane %60, 3:i32
;   %65: f32x2 = compose %61, %62
;   %66: f32 = extractlane %65, 0:i32
;   %67: f32 = extractlane %65, 1:i32
;   store.align.4 %58, %66
;   store.align.4.later %59, %67
;   return
