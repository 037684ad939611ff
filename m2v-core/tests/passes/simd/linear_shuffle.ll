; Inactive lanes bring zeros, so a shuffle needs no mask. Finding the first active lane takes a meeting of its own.
; options: simd=emulated

define void @test(ptr addrspace(1) %out, i32 %local) {
  %x = call i32 @air.simd_shuffle_xor.u.i32(i32 %local, i16 1)
  %y = call i32 @air.simd_broadcast_first.u.i32(i32 %x)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
declare i32 @air.simd_broadcast_first.u.i32(i32)
declare i32 @air.simd_shuffle_xor.u.i32(i32, i16)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}

; ---- before
; b0:
;   %0: ptr1 = argument.0
;   %1: i32 = argument.1
;   %2: i32 = simd.shufflexor.simd %1, 1:i32
;   %3: i32 = simd.broadcastfirst.simd %2
;   store.align.4 %0, %3
;   return
; ---- after
; b0:
;   %0: ptr1 = argument.0
;   %1: i32 = argument.1
;   %2: i32 = simdlane
;   %3: i32 = meet %1
;   %4: i32 = xor %2, 1:i32
;   %5: i32 = peek.0 %4
;   %6: i32 = simdlane
;   %7: i32 = shl 1:i32, %6
;   combine.or.whole %7
;   %8: i32 = combined.0.whole
;   %9: i32 = meet %5
;   %10: i32 = glsl.findilsb.fast %8
;   %11: i32 = and %10, 31:i32
;   %12: i32 = and %10, 31:i32
;   %13: i32 = peek.0 %12
;   store.align.4 %0, %13
;   return
