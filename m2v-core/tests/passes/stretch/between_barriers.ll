; Only the loop between the two barriers needs the rounds. The sum takes the linear schedule.
; options: simd=emulated

define void @test(ptr addrspace(1) %out, i32 %local) {
  %sum = call i32 @air.simd_sum.u.i32(i32 %local)
  call void @air.wg.barrier(i32 2, i32 1)
  br label %poll
poll:
  %flag = load volatile i32, ptr addrspace(1) %out
  %waits = icmp ult i32 %flag, %sum
  br i1 %waits, label %poll, label %done
done:
  call void @air.wg.barrier(i32 2, i32 1)
  store i32 %flag, ptr addrspace(1) %out
  ret void
}
declare i32 @air.simd_sum.u.i32(i32)
declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}

; ---- before
; b0:
;   %0: ptr1 = argument.0
;   %1: i32 = argument.1
;   %2: i32 = simd.reduce.sum.whole.simd %1
;   barrier.threadgroup [threadgroup]
;   jump b1
; b1:
;   fence.device [device]
;   barrier.simdgroup [threadgroup]
;   %3: i32 = load.align.4.volatile %0
;   %4: i1 = compare.ult %3, %2
;   branch %4, b1, b2
; b2:
;   barrier.threadgroup [threadgroup]
;   store.align.4 %0, %3
;   return
; ---- after
; b0:
;   %0: ptr1 = argument.0
;   %1: i32 = argument.1
;   %2: i32 = simd.reduce.sum.whole.simd %1
;   barrier.threadgroup [threadgroup]
;   enterrounds
;   jump b1
; b1:
;   fence.device [device]
;   barrier.simdgroup [threadgroup]
;   %3: i32 = load.align.4.volatile %0
;   %4: i1 = compare.ult %3, %2
;   branch %4, b1, b2
; b2:
;   leaverounds
;   barrier.threadgroup [threadgroup]
;   store.align.4 %0, %3
;   return
