; The kernel's own threadgroup memory leaves little room, so each shuffle keeps its meeting of one word.
; expect: unchanged
; options: simd=emulated

define void @test(ptr addrspace(1) %out, i32 %local) {
  %a = call i32 @air.simd_shuffle.u.i32(i32 %local, i16 1)
  %x = mul i32 %local, 3
  %b = call i32 @air.simd_shuffle.u.i32(i32 %x, i16 2)
  %cell = getelementptr i32, ptr addrspace(3) @tile, i32 %a
  store i32 %b, ptr addrspace(3) %cell
  ret void
}
@tile = internal addrspace(3) global [4000 x i32] undef, align 4
declare i32 @air.simd_shuffle.u.i32(i32, i16)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}

; ---- before and after
; view0 = i32 in shared[4000]
; b0:
;   %0: i32 = specconstant.0
;   %1: i32 = specconstant.1
;   %2: i32 = specconstant.2
;   %3: i32 = pushconstant.0
;   %4: i32 = pushconstant.4
;   %5: i32 = pushconstant.8
;   %6: i32 = builtin.workgroupid.0
;   %7: i32 = builtin.workgroupid.1
;   %8: i32 = builtin.workgroupid.2
;   %9: i32 = mul %6, %0
;   %10: i32 = mul %7, %1
;   %11: i32 = mul %8, %2
;   %12: i32 = add %3, -1:i32
;   %13: i32 = sub %12, %9
;   %14: i32 = add %4, -1:i32
;   %15: i32 = sub %14, %10
;   %16: i32 = add %5, -1:i32
;   %17: i32 = sub %16, %11
;   %18: i32 = add %0, -1:i32
;   %19: i32 = umin %18, %13
;   %20: i32 = add %19, 1:i32
;   %21: i32 = add %1, -1:i32
;   %22: i32 = umin %21, %15
;   %23: i32 = add %22, 1:i32
;   %24: i32 = add %2, -1:i32
;   %25: i32 = umin %24, %17
;   %26: i32 = add %25, 1:i32
;   %27: i32 = builtin.localinvocationindex.0
;   %28: i32 = mul %20, %23
;   %29: i32 = mul %28, %26
;   %30: i1 = compare.ult %27, %29
;   branch %30, b1, b2
; b1:
;   %31: i32 = meet %27
;   %32: i32 = peek.0 1:i32
;   %33: i32 = mul %27, 3:i32
;   %34: i32 = meet %33
;   %35: i32 = peek.0 2:i32
;   write.view0 %32, %35, true
;   return
; b2:
;   spare
;   return
