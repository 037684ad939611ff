; The first SIMD barrier lies between a write and a read, and stays. The second has only reads on both sides, and goes.
; The third names device memory.
; options: simd=emulated

define void @test(ptr addrspace(1) %out, i32 %local) {
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %local
  store i32 %local, ptr addrspace(3) %mine
  call void @air.simdgroup.barrier(i32 0, i32 4)
  %x = load i32, ptr addrspace(3) @tile
  call void @air.simdgroup.barrier(i32 2, i32 4)
  %y = load i32, ptr addrspace(3) %mine
  call void @air.simdgroup.barrier(i32 1, i32 4)
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
@tile = internal addrspace(3) global [64 x i32] undef, align 4
declare void @air.simdgroup.barrier(i32, i32)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}

; ---- before
; view0 = i32 in shared[64]
; view1 = i32 in buffer(0)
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
;   write.view0 %27, %27, true
;   barrier.simdgroup []
;   %31: i32 = read.view0 0:i32
;   barrier.simdgroup [threadgroup]
;   %32: i32 = read.view0 %27
;   barrier.simdgroup [device]
;   %33: i32 = add %31, %32
;   write.view1 0:i32, %33, true
;   return
; b2:
;   spare
;   return
; ---- after
; view0 = i32 in shared[64]
; view1 = i32 in buffer(0)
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
;   write.view0 %27, %27, true
;   barrier.simdgroup []
;   %31: i32 = read.view0 0:i32
;   %32: i32 = read.view0 %27
;   barrier.simdgroup [device]
;   %33: i32 = add %31, %32
;   write.view1 0:i32, %33, true
;   return
; b2:
;   spare
;   return
