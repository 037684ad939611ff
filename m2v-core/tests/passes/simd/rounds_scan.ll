; An exclusive sum reads each lane in turn, and adds those that are active and come before this one.
; options: simd=emulated tier=dispatch

define void @test(ptr addrspace(1) %out, i32 %id) {
  %before = call i32 @air.simd_prefix_exclusive_sum.u.i32(i32 %id)
  store i32 %before, ptr addrspace(1) %out
  ret void
}
declare i32 @air.simd_prefix_exclusive_sum.u.i32(i32)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}

; ---- before
; b0:
;   %0: ptr1 = argument.0
;   %1: i32 = argument.1
;   %2: i32 = simd.reduce.sum.exclusive.simd %1
;   store.align.4 %0, %2
;   return
; ---- after
; b0:
;   %0: ptr1 = argument.0
;   %1: i32 = argument.1
;   %2: i32 = simdlane
;   %3: i32 = meet %1
;   jump b1(0:i32, 0:i32)
; b1(%4: i32, %5: i32):
;   %6: i32 = peek.0 %4
;   %7: i32 = lshr %3, %4
;   %8: i32 = and %7, 1:i32
;   %9: i1 = compare.ne %8, 0:i32
;   %10: i1 = compare.ult %4, %2
;   %11: i1 = and %9, %10
;   %12: i32 = add %5, %6
;   %13: i32 = select %11, %12, %5
;   %14: i32 = add %4, 1:i32
;   %15: i1 = compare.ult %14, 32:i32
;   branch %15, b1(%14, %13), b2
; b2:
;   store.align.4 %0, %13
;   return
