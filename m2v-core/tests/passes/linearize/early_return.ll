; The threads that return, and those outside the grid, idle through the barrier and past the store.

define void @test(ptr addrspace(1) %out, i32 %local) {
  %is_low = icmp ult i32 %local, 4
  br i1 %is_low, label %work, label %done
work:
  call void @air.wg.barrier(i32 2, i32 1)
  store i32 1, ptr addrspace(1) %out
  br label %done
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
;   branch %30, b1, b4
; b1:
;   %31: i1 = compare.ult %27, 4:i32
;   branch %31, b2, b3
; b2:
;   barrier.threadgroup [threadgroup]
;   write.view0 0:i32, 1:i32, true
;   jump b3
; b3:
;   return
; b4:
;   spare
;   return
; ---- after
; view0 = i32 in buffer(0)
; b0:
;   jump b1
; b1:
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
;   branch %30, b2, b6
; b2:
;   %31: i1 = compare.ult %27, 4:i32
;   branch %31, b3, b5
; b3:
;   jump b4
; b4:
;   set.local0 1:i32
;   jump b8
; b5:
;   set.local0 2:i32
;   jump b8
; b6:
;   jump b7
; b7:
;   set.local0 -1:i32
;   jump b8
; b8:
;   barrier.threadgroup [threadgroup]
;   %32: i32 = get.local0
;   %33: i1 = compare.eq %32, 1:i32
;   branch %33, b9, b11
; b9:
;   write.view0 0:i32, 1:i32, true
;   jump b10
; b10:
;   set.local0 2:i32
;   jump b11
; b11:
;   %34: i32 = get.local0
;   %35: i1 = compare.eq %34, 2:i32
;   branch %35, b12, b14
; b12:
;   jump b13
; b13:
;   set.local0 -1:i32
;   jump b14
; b14:
;   return
