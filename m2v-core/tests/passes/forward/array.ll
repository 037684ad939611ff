; The array is indexed at run time elsewhere. Here its load goes, and its store moves to the end.
; options: simd=native matrix-units

@tile = addrspace(3) global [64 x half] undef

define void @test(ptr addrspace(1) %out) {
entry:
  %array = alloca [4 x float]
  %a = call <64 x half> @air.simdgroup_matrix_8x8_load.v64f16.p3f16(ptr addrspace(3) @tile, i64 8, <2 x i64> zeroinitializer, i1 false)
  store float 2.0, ptr %array
  %x = load float, ptr %array
  %z = call <64 x float> @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float %x)
  %c = call <64 x float> @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f16.v64f16.v64f32(<64 x half> %a, <64 x half> %a, <64 x float> %z)
  call void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(<64 x float> %c, ptr addrspace(1) %out, i64 8, <2 x i64> zeroinitializer, i1 false)
  %i = load i32, ptr addrspace(1) %out
  %inside = icmp ult i32 %i, 4
  br i1 %inside, label %read, label %end
read:
  %p = getelementptr float, ptr %array, i32 %i
  %y = load float, ptr %p
  store float %y, ptr addrspace(1) %out
  br label %end
end:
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
;   %1: ptr0 = alloca.size.16.align.4 1:i32
;   %2: i32 = simdlane
;   %3: i32 = lshr %2, 4:i32
;   %4: i32 = shl %3, 2:i32
;   %5: i32 = lshr %2, 1:i32
;   %6: i32 = and %5, 3:i32
;   %7: i32 = or %4, %6
;   %8: i32 = lshr %2, 3:i32
;   %9: i32 = and %8, 1:i32
;   %10: i32 = shl %9, 1:i32
;   %11: i32 = and %2, 1:i32
;   %12: i32 = or %10, %11
;   %13: i32 = shl %12, 1:i32
;   %14: i32 = add %13, 1:i32
;   %15: i64 = cast.extend.unsigned %7
;   %16: i64 = shl %15, 3:i64
;   %17: ptr3 = offset.stride.2 @tile, %16
;   %18: i64 = cast.extend.unsigned %13
;   %19: ptr3 = offset.stride.2 %17, %18
;   %20: ptr3 = offset.stride.1 %19, 2:i64
;   %21: f16 = load.align.2 %19
;   %22: f16 = load.align.2 %20
;   %23: f16x2 = compose %21, %22
;   store.align.4 %1, 2.0
;   %24: f32 = load.align.4 %1
;   %25: i32 = simdlane
;   %26: i32 = lshr %25, 4:i32
;   %27: i32 = shl %26, 2:i32
;   %28: i32 = lshr %25, 1:i32
;   %29: i32 = and %28, 3:i32
;   %30: i32 = or %27, %29
;   %31: i32 = lshr %25, 3:i32
;   %32: i32 = and %31, 1:i32
;   %33: i32 = shl %32, 1:i32
;   %34: i32 = and %25, 1:i32
;   %35: i32 = or %33, %34
;   %36: i32 = shl %35, 1:i32
;   %37: i32 = add %36, 1:i32
;   %38: i1 = compare.eq %30, %36
;   %39: f32 = select %38, %24, 0.0
;   %40: i1 = compare.eq %30, %37
;   %41: f32 = select %40, %24, 0.0
;   %42: f32x2 = compose %39, %41
;   %43: f16x2 = compose %21, %22
;   %44: f32x2 = compose %39, %41
;   %45: f32x2 = matrix.multiplyaccumulate %43, %43, %44
;   %46: f32 = extractlane %45, 0:i32
;   %47: f32 = extractlane %45, 1:i32
;   %48: f32x2 = compose %46, %47
;   %49: i32 = simdlane
;   %50: i32 = lshr %49, 4:i32
;   %51: i32 = shl %50, 2:i32
;   %52: i32 = lshr %49, 1:i32
;   %53: i32 = and %52, 3:i32
;   %54: i32 = or %51, %53
;   %55: i32 = lshr %49, 3:i32
;   %56: i32 = and %55, 1:i32
;   %57: i32 = shl %56, 1:i32
;   %58: i32 = and %49, 1:i32
;   %59: i32 = or %57, %58
;   %60: i32 = shl %59, 1:i32
;   %61: i32 = add %60, 1:i32
;   %62: i64 = cast.extend.unsigned %54
;   %63: i64 = shl %62, 3:i64
;   %64: ptr1 = offset.stride.4 %0, %63
;   %65: i64 = cast.extend.unsigned %60
;   %66: ptr1 = offset.stride.4 %64, %65
;   %67: ptr1 = offset.stride.1 %66, 4:i64
;   store.align.4 %66, %46
;   store.align.4.later %67, %47
;   %68: i32 = load.align.4 %0
;   %69: i1 = compare.ult %68, 4:i32
;   branch %69, b1, b2
; b1:
;   %70: ptr0 = offset.stride.4 %1, %68
;   %71: f32 = load.align.4 %70
;   store.align.4 %0, %71
;   jump b2
; b2:
;   return
; ---- after
; b0:
;   %0: ptr1 = argument.0
;   %1: ptr0 = alloca.size.16.align.4 1:i32
;   %2: i32 = simdlane
;   %3: i32 = lshr %2, 4:i32
;   %4: i32 = shl %3, 2:i32
;   %5: i32 = lshr %2, 1:i32
;   %6: i32 = and %5, 3:i32
;   %7: i32 = or %4, %6
;   %8: i32 = lshr %2, 3:i32
;   %9: i32 = and %8, 1:i32
;   %10: i32 = shl %9, 1:i32
;   %11: i32 = and %2, 1:i32
;   %12: i32 = or %10, %11
;   %13: i32 = shl %12, 1:i32
;   %14: i32 = add %13, 1:i32
;   %15: i64 = cast.extend.unsigned %7
;   %16: i64 = shl %15, 3:i64
;   %17: ptr3 = offset.stride.2 @tile, %16
;   %18: i64 = cast.extend.unsigned %13
;   %19: ptr3 = offset.stride.2 %17, %18
;   %20: ptr3 = offset.stride.1 %19, 2:i64
;   %21: f16 = load.align.2 %19
;   %22: f16 = load.align.2 %20
;   %23: f16x2 = compose %21, %22
;   %24: i32 = simdlane
;   %25: i32 = lshr %24, 4:i32
;   %26: i32 = shl %25, 2:i32
;   %27: i32 = lshr %24, 1:i32
;   %28: i32 = and %27, 3:i32
;   %29: i32 = or %26, %28
;   %30: i32 = lshr %24, 3:i32
;   %31: i32 = and %30, 1:i32
;   %32: i32 = shl %31, 1:i32
;   %33: i32 = and %24, 1:i32
;   %34: i32 = or %32, %33
;   %35: i32 = shl %34, 1:i32
;   %36: i32 = add %35, 1:i32
;   %37: i1 = compare.eq %29, %35
;   %38: f32 = select %37, 2.0, 0.0
;   %39: i1 = compare.eq %29, %36
;   %40: f32 = select %39, 2.0, 0.0
;   %41: f32x2 = compose %38, %40
;   %42: f16x2 = compose %21, %22
;   %43: f32x2 = compose %38, %40
;   %44: f32x2 = matrix.multiplyaccumulate %42, %42, %43
;   %45: f32 = extractlane %44, 0:i32
;   %46: f32 = extractlane %44, 1:i32
;   %47: f32x2 = compose %45, %46
;   %48: i32 = simdlane
;   %49: i32 = lshr %48, 4:i32
;   %50: i32 = shl %49, 2:i32
;   %51: i32 = lshr %48, 1:i32
;   %52: i32 = and %51, 3:i32
;   %53: i32 = or %50, %52
;   %54: i32 = lshr %48, 3:i32
;   %55: i32 = and %54, 1:i32
;   %56: i32 = shl %55, 1:i32
;   %57: i32 = and %48, 1:i32
;   %58: i32 = or %56, %57
;   %59: i32 = shl %58, 1:i32
;   %60: i32 = add %59, 1:i32
;   %61: i64 = cast.extend.unsigned %53
;   %62: i64 = shl %61, 3:i64
;   %63: ptr1 = offset.stride.4 %0, %62
;   %64: i64 = cast.extend.unsigned %59
;   %65: ptr1 = offset.stride.4 %63, %64
;   %66: ptr1 = offset.stride.1 %65, 4:i64
;   store.align.4 %65, %45
;   store.align.4.later %66, %46
;   %67: i32 = load.align.4 %0
;   %68: i1 = compare.ult %67, 4:i32
;   store.align.4 %1, 2.0
;   branch %68, b1, b2
; b1:
;   %69: ptr0 = offset.stride.4 %1, %67
;   %70: f32 = load.align.4 %69
;   store.align.4 %0, %70
;   jump b2
; b2:
;   return
