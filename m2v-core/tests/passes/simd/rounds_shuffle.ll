; A 64-bit value travels as two words of one meeting, which also gives the active lanes.
; options: simd=emulated tier=dispatch

define void @test(ptr addrspace(1) %out) {
  %x = load i64, ptr addrspace(1) %out
  %y = call i64 @air.simd_shuffle_xor.u.i64(i64 %x, i16 1)
  store i64 %y, ptr addrspace(1) %out
  ret void
}
declare i64 @air.simd_shuffle_xor.u.i64(i64, i16)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}

; ---- before
; b0:
;   %0: ptr1 = argument.0
;   %1: i64 = load.align.8 %0
;   %2: i64 = simd.shufflexor.simd %1, 1:i32
;   store.align.8 %0, %2
;   return
; ---- after
; b0:
;   %0: ptr1 = argument.0
;   %1: i64 = load.align.8 %0
;   %2: i32 = simdlane
;   %3: i32 = cast.truncate %1
;   %4: i64 = lshr %1, 32:i64
;   %5: i32 = cast.truncate %4
;   %6: i32 = meet %3, %5
;   %7: i32 = xor %2, 1:i32
;   %8: i32 = peek.0 %7
;   %9: i32 = peek.1 %7
;   %10: i64 = cast.extend.unsigned %8
;   %11: i64 = cast.extend.unsigned %9
;   %12: i64 = shl %11, 32:i64
;   %13: i64 = or %10, %12
;   %14: i32 = lshr %6, %7
;   %15: i32 = and %14, 1:i32
;   %16: i1 = compare.ne %15, 0:i32
;   %17: i64 = select %16, %13, 0:i64
;   store.align.8 %0, %17
;   return
