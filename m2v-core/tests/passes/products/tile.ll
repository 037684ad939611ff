; A lane reads its row as one run, and its columns as eight pairs.

@tile = addrspace(3) global [64 x float] undef

define void @test(ptr addrspace(1) %out) {
  %a = call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p3f32(ptr addrspace(3) @tile, i64 8, <2 x i64> zeroinitializer, i1 false)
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
;   %16: ptr3 = offset.stride.4 @tile, %15
;   %17: i64 = cast.extend.unsigned %12
;   %18: ptr3 = offset.stride.4 %16, %17
;   %19: ptr3 = offset.stride.1 %18, 4:i64
;   %20: f32 = load.align.4 %18
;   %21: f32 = load.align.4 %19
;   %22: f32x2 = compose %20, %21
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
;   %16: ptr3 = offset.stride.4 @tile, %15
;   %17: i64 = cast.extend.unsigned %12
;   %18: ptr3 = offset.stride.4 %16, %17
;   %19: ptr3 = offset.stride.1 %18, 4:i64
;   %20: f32 = load.align.4 %18
;   %21: f32 = load.align.4 %19
;   %22: f32x2 = compose %20, %21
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
;   %41: i32 = simdlane
;   %42: i32 = lshr %41, 4:i32
;   %43: i32 = shl %42, 2:i32
;   %44: i32 = lshr %41, 1:i32
;   %45: i32 = and %44, 3:i32
;   %46: i32 = or %43, %45
;   %47: i32 = lshr %41, 3:i32
;   %48: i32 = and %47, 1:i32
;   %49: i32 = shl %48, 1:i32
;   %50: i32 = and %41, 1:i32
;   %51: i32 = or %49, %50
;   %52: i32 = shl %46, 1:i32
;   %53: ptr3 = offset.stride.16 @tile, %52
;   %54: f32x8 = load.align.16 %53
;   %55: f32 = extractlane %54, 0:i32
;   %56: f32 = extractlane %54, 1:i32
;   %57: f32 = extractlane %54, 2:i32
;   %58: f32 = extractlane %54, 3:i32
;   %59: f32 = extractlane %54, 4:i32
;   %60: f32 = extractlane %54, 5:i32
;   %61: f32 = extractlane %54, 6:i32
;   %62: f32 = extractlane %54, 7:i32
;   %63: f32x8 = compose %55, %56, %57, %58, %59, %60, %61, %62
;   %64: i32 = simdlane
;   %65: i32 = lshr %64, 4:i32
;   %66: i32 = shl %65, 2:i32
;   %67: i32 = lshr %64, 1:i32
;   %68: i32 = and %67, 3:i32
;   %69: i32 = or %66, %68
;   %70: i32 = lshr %64, 3:i32
;   %71: i32 = and %70, 1:i32
;   %72: i32 = shl %71, 1:i32
;   %73: i32 = and %64, 1:i32
;   %74: i32 = or %72, %73
;   %75: ptr3 = offset.stride.8 @tile, %74
;   %76: f32x2 = load.align.8 %75
;   %77: f32 = extractlane %76, 0:i32
;   %78: f32 = extractlane %76, 1:i32
;   %79: ptr3 = offset.stride.1 %75, 32:i64
;   %80: f32x2 = load.align.8 %79
;   %81: f32 = extractlane %80, 0:i32
;   %82: f32 = extractlane %80, 1:i32
;   %83: ptr3 = offset.stride.1 %75, 64:i64
;   %84: f32x2 = load.align.8 %83
;   %85: f32 = extractlane %84, 0:i32
;   %86: f32 = extractlane %84, 1:i32
;   %87: ptr3 = offset.stride.1 %75, 96:i64
;   %88: f32x2 = load.align.8 %87
;   %89: f32 = extractlane %88, 0:i32
;   %90: f32 = extractlane %88, 1:i32
;   %91: ptr3 = offset.stride.1 %75, 128:i64
;   %92: f32x2 = load.align.8 %91
;   %93: f32 = extractlane %92, 0:i32
;   %94: f32 = extractlane %92, 1:i32
;   %95: ptr3 = offset.stride.1 %75, 160:i64
;   %96: f32x2 = load.align.8 %95
;   %97: f32 = extractlane %96, 0:i32
;   %98: f32 = extractlane %96, 1:i32
;   %99: ptr3 = offset.stride.1 %75, 192:i64
;   %100: f32x2 = load.align.8 %99
;   %101: f32 = extractlane %100, 0:i32
;   %102: f32 = extractlane %100, 1:i32
;   %103: ptr3 = offset.stride.1 %75, 224:i64
;   %104: f32x2 = load.align.8 %103
;   %105: f32 = extractlane %104, 0:i32
;   %106: f32 = extractlane %104, 1:i32
;   %107: f32x16 = compose %77, %78, %81, %82, %85, %86, %89, %90, %93, %94, %97, %98, %101, %102, %105, %106
;   %108: f32x2 = matrix.multiplyaccumulate %39, %39, %40, %63, %107
;   %109: f32 = extractlane %108, 0:i32
;   %110: f32 = extractlane %108, 1:i32
;   %111: f32x2 = compose %109, %110
;   %112: i32 = simdlane
;   %113: i32 = lshr %112, 4:i32
;   %114: i32 = shl %113, 2:i32
;   %115: i32 = lshr %112, 1:i32
;   %116: i32 = and %115, 3:i32
;   %117: i32 = or %114, %116
;   %118: i32 = lshr %112, 3:i32
;   %119: i32 = and %118, 1:i32
;   %120: i32 = shl %119, 1:i32
;   %121: i32 = and %112, 1:i32
;   %122: i32 = or %120, %121
;   %123: i32 = shl %122, 1:i32
;   %124: i32 = add %123, 1:i32
;   %125: i64 = cast.extend.unsigned %117
;   %126: i64 = shl %125, 3:i64
;   %127: ptr1 = offset.stride.4 %0, %126
;   %128: i64 = cast.extend.unsigned %123
;   %129: ptr1 = offset.stride.4 %127, %128
;   %130: ptr1 = offset.stride.1 %129, 4:i64
;   store.align.4 %129, %109
;   store.align.4.later %130, %110
;   return
