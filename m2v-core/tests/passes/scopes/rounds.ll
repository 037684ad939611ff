; The rounds of the emulated form hold each SIMD group by itself, so its barrier keeps its scope.
; options: simd=emulated tier=dispatch
; expect: unchanged

define void @test(ptr addrspace(1) %out) {
  call void @air.simdgroup.barrier(i32 2, i32 4)
  %mask = call i64 @air.simd_active_threads_mask.i64()
  %word = trunc i64 %mask to i32
  store i32 %word, ptr addrspace(1) %out
  ret void
}
declare void @air.simdgroup.barrier(i32, i32)
declare i64 @air.simd_active_threads_mask.i64()

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}

; ---- before and after
; view0 = i32 in buffer(0)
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
;   barrier.simdgroup [threadgroup]
;   %31: i32 = meet
;   write.view0 0:i32, %31, true
;   return
; b2:
;   return
