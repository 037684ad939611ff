; Threads need different numbers of iterations. They vote at the barrier, and all go round until none is in the loop.

define void @test(ptr addrspace(1) %out, i32 %local) {
  br label %again
again:
  call void @air.wg.barrier(i32 2, i32 1)
  %x = load i32, ptr addrspace(1) %out
  %more = icmp ult i32 %x, %local
  br i1 %more, label %again, label %done
done:
  ret void
}
declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}

; ---- before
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
;   branch %30, b1, b3
; b1:
;   barrier.threadgroup [threadgroup]
;   %31: i32 = read.view0 0:i32
;   %32: i1 = compare.ult %31, %27
;   branch %32, b1, b2
; b2:
;   return
; b3:
;   spare
;   return
; ---- after
; view0 = i32 in buffer(0)
; view1 = i32 in shared[2]
; b0:
;   %0: i32 = builtin.localinvocationindex.0
;   %1: i1 = compare.eq %0, 0:i32
;   write.view1 0:i32, 0:i32, %1
;   write.view1 1:i32, 0:i32, %1
;   set.local1 0:i32
;   barrier.threadgroup [threadgroup]
;   jump b1
; b1:
;   %2: i32 = specconstant.0
;   %3: i32 = specconstant.1
;   %4: i32 = specconstant.2
;   %5: i32 = pushconstant.0
;   %6: i32 = pushconstant.4
;   %7: i32 = pushconstant.8
;   %8: i32 = builtin.workgroupid.0
;   %9: i32 = builtin.workgroupid.1
;   %10: i32 = builtin.workgroupid.2
;   %11: i32 = mul %8, %2
;   %12: i32 = mul %9, %3
;   %13: i32 = mul %10, %4
;   %14: i32 = add %5, -1:i32
;   %15: i32 = sub %14, %11
;   %16: i32 = add %6, -1:i32
;   %17: i32 = sub %16, %12
;   %18: i32 = add %7, -1:i32
;   %19: i32 = sub %18, %13
;   %20: i32 = add %2, -1:i32
;   %21: i32 = umin %20, %15
;   %22: i32 = add %21, 1:i32
;   %23: i32 = add %3, -1:i32
;   %24: i32 = umin %23, %17
;   %25: i32 = add %24, 1:i32
;   %26: i32 = add %4, -1:i32
;   %27: i32 = umin %26, %19
;   %28: i32 = add %27, 1:i32
;   %29: i32 = builtin.localinvocationindex.0
;   %30: i32 = mul %22, %25
;   %31: i32 = mul %30, %28
;   %32: i1 = compare.ult %29, %31
;   branch %32, b2, b3
; b2:
;   set.local0 1:i32
;   jump b5
; b3:
;   jump b4
; b4:
;   set.local0 -1:i32
;   jump b5
; b5:
;   jump b6
; b6:
;   %33: i32 = get.local0
;   %34: i1 = compare.eq %33, 1:i32
;   branch %34, b7, b9
; b7:
;   jump b8
; b8:
;   set.local0 2:i32
;   jump b9
; b9:
;   %35: i32 = get.local0
;   %36: i32 = add %35, -1:i32
;   %37: i1 = compare.ult %36, 2:i32
;   %38: i32 = get.local1
;   %39: i32 = add %38, 1:i32
;   set.local1 %39
;   %40: i32 = and %39, 1:i32
;   branch %37, b10, b11
; b10:
;   atomic.store.view1 %40, %39
;   jump b12
; b11:
;   jump b12
; b12:
;   barrier.threadgroup [threadgroup]
;   %41: i32 = read.view1 %40
;   %42: i1 = compare.eq %41, %39
;   branch %42, b13, b18
; b13:
;   %43: i32 = get.local0
;   %44: i1 = compare.eq %43, 2:i32
;   branch %44, b14, b17
; b14:
;   %45: i32 = read.view0 0:i32
;   %46: i1 = compare.ult %45, %29
;   branch %46, b15, b16
; b15:
;   set.local0 1:i32
;   jump b17
; b16:
;   set.local0 3:i32
;   jump b17
; b17:
;   jump b6
; b18:
;   %47: i32 = get.local0
;   %48: i1 = compare.eq %47, 3:i32
;   branch %48, b19, b21
; b19:
;   jump b20
; b20:
;   set.local0 -1:i32
;   jump b21
; b21:
;   return
