; Perhaps no thread reaches the loop, so the spine may count it only after a vote.
; options: simd=emulated

define void @test(ptr addrspace(1) %out, i32 %local) {
entry:
  %leads = icmp eq i32 %local, 99
  br i1 %leads, label %again, label %done
again:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  call void @air.simdgroup.barrier(i32 1, i32 4)
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %again, label %done
done:
  ret void
}
declare void @air.simdgroup.barrier(i32, i32)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}

; ---- before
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
;   branch %30, b1, b4
; b1:
;   %31: i1 = compare.eq %27, 99:i32
;   set.local0 0:i32
;   branch %31, b2, b3
; b2:
;   %32: i32 = get.local0
;   barrier.threadgroup [device]
;   %33: i32 = add %32, 1:i32
;   %34: i1 = compare.ult %33, 4:i32
;   set.local0 %33
;   branch %34, b2, b3
; b3:
;   return
; b4:
;   spare
;   return
; ---- after
; view0 = i32 in shared[2]
; b0:
;   %0: i32 = builtin.localinvocationindex.0
;   %1: i1 = compare.eq %0, 0:i32
;   write.view0 0:i32, 0:i32, %1
;   write.view0 1:i32, 0:i32, %1
;   set.local2 0:i32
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
;   branch %32, b2, b5
; b2:
;   %33: i1 = compare.eq %29, 99:i32
;   branch %33, b3, b4
; b3:
;   set.local1 1:i32
;   jump b7
; b4:
;   set.local1 3:i32
;   jump b7
; b5:
;   jump b6
; b6:
;   set.local1 -1:i32
;   jump b7
; b7:
;   %34: i32 = get.local1
;   %35: i32 = add %34, -1:i32
;   %36: i1 = compare.ult %35, 2:i32
;   %37: i32 = get.local2
;   %38: i32 = add %37, 1:i32
;   set.local2 %38
;   %39: i32 = and %38, 1:i32
;   branch %36, b8, b9
; b8:
;   atomic.store.view0 %39, %38
;   jump b10
; b9:
;   jump b10
; b10:
;   barrier.threadgroup [threadgroup]
;   %40: i32 = read.view0 %39
;   %41: i1 = compare.eq %40, %38
;   branch %41, b11, b22
; b11:
;   set.local0 0:i32
;   jump b12
; b12:
;   %42: i32 = get.local0
;   %43: i32 = get.local1
;   %44: i1 = compare.eq %43, 1:i32
;   branch %44, b13, b15
; b13:
;   jump b14
; b14:
;   set.local1 2:i32
;   jump b15
; b15:
;   barrier.threadgroup [device]
;   %45: i32 = get.local1
;   %46: i1 = compare.eq %45, 2:i32
;   branch %46, b16, b19
; b16:
;   %47: i32 = add %42, 1:i32
;   %48: i1 = compare.ult %47, 4:i32
;   branch %48, b17, b18
; b17:
;   set.local1 1:i32
;   jump b19
; b18:
;   set.local1 3:i32
;   jump b19
; b19:
;   %49: i32 = add %42, 1:i32
;   %50: i1 = compare.ult %49, 4:i32
;   branch %50, b20, b21
; b20:
;   %51: i32 = add %42, 1:i32
;   set.local0 %51
;   jump b12
; b21:
;   jump b22
; b22:
;   %52: i32 = get.local1
;   %53: i1 = compare.eq %52, 3:i32
;   branch %53, b23, b25
; b23:
;   jump b24
; b24:
;   set.local1 -1:i32
;   jump b25
; b25:
;   return
