; A sum is combined as it is. A float's minimum becomes the maximum of unsigned keys, in which a NaN is zero.
; options: simd=emulated

define void @test(ptr addrspace(1) %out, i32 %local) {
  %x = load float, ptr addrspace(1) %out
  %sum = call float @air.simd_prefix_exclusive_sum.f32(float %x)
  %least = call float @air.simd_min.f32(float %sum)
  store float %least, ptr addrspace(1) %out
  ret void
}
declare float @air.simd_min.f32(float)
declare float @air.simd_prefix_exclusive_sum.f32(float)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}

; ---- before
; b0:
;   %0: ptr1 = argument.0
;   %1: f32 = load.align.4 %0
;   %2: f32 = simd.reduce.sum.exclusive.simd %1
;   %3: f32 = simd.reduce.floatmin.whole.simd %2
;   store.align.4 %0, %3
;   return
; ---- after
; b0:
;   %0: ptr1 = argument.0
;   %1: f32 = load.align.4 %0
;   %2: i32 = simdlane
;   %3: i32 = cast.bits %1
;   combine.floatsum.exclusive %3
;   %4: i32 = combined.0.exclusive
;   %5: f32 = cast.bits %4
;   %6: i32 = simdlane
;   %7: i32 = ashr %4, 31:i32
;   %8: i32 = lshr %7, 1:i32
;   %9: i32 = xor %4, %8
;   %10: i32 = xor %9, 2147483647:i32
;   %11: i32 = and %4, 2147483647:i32
;   %12: i1 = compare.ugt %11, 2139095040:i32
;   %13: i32 = select %12, 0:i32, %10
;   combine.max.whole %13
;   %14: i32 = combined.0.whole
;   %15: i32 = xor %14, 2147483647:i32
;   %16: i32 = ashr %15, 31:i32
;   %17: i32 = lshr %16, 1:i32
;   %18: i32 = xor %15, %17
;   %19: f32 = cast.bits %18
;   store.align.4 %0, %19
;   return
