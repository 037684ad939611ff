; The rounds take only the poll. The sum and the barriers around it are left for `linearize`.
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
;   combine.sum.whole %27
;   %31: i32 = combined.0.whole
;   barrier.threadgroup [threadgroup]
;   enterrounds
;   jump b2
; b2:
;   fence.device [device]
;   barrier.simdgroup [threadgroup]
;   %32: i32 = read.view0 0:i32
;   %33: i1 = compare.ult %32, %31
;   branch %33, b2, b3
; b3:
;   leaverounds
;   barrier.threadgroup [threadgroup]
;   write.view0 0:i32, %32, true
;   return
; b4:
;   spare
;   return
; ---- after
; view0 = i32 in buffer(0)
; view1 = i32 in shared[130]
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
;   branch %30, b1, b17
; b1:
;   combine.sum.whole %27
;   %31: i32 = combined.0.whole
;   barrier.threadgroup [threadgroup]
;   set.local0 0:i32
;   %32: i32 = builtin.localinvocationindex.0
;   %33: i32 = and %32, 31:i32
;   %34: i1 = compare.eq %33, 0:i32
;   %35: i1 = compare.eq %32, 0:i32
;   %36: i32 = lshr %32, 5:i32
;   %37: i32 = add %36, 32:i32
;   write.view1 %36, -1:i32, %34
;   write.view1 %37, 0:i32, %34
;   write.view1 64:i32, 0:i32, %35
;   set.local2 0:i32
;   set.local3 0:i32
;   barrier.threadgroup [device, threadgroup]
;   jump b2
; b2:
;   %38: i32 = get.local3
;   switch %38, _ => b10, 0 => b3, 2 => b4, 4 => b8
; b3:
;   jump b9
; b4:
;   %39: i32 = read.view0 0:i32
;   %40: i1 = compare.ult %39, %31
;   branch %40, b5, b6
; b5:
;   set.local1 4:i32
;   jump b10
; b6:
;   set.local0 1:i32
;   jump b7
; b7:
;   set.local1 -1:i32
;   jump b10
; b8:
;   jump b9
; b9:
;   fence.device [device]
;   set.local1 2:i32
;   jump b10
; b10:
;   %41: i32 = get.local1
;   %42: i32 = get.local2
;   %43: i32 = lshr %32, 5:i32
;   %44: i32 = add %42, %43
;   %45: i32 = add %44, 32:i32
;   %46: i32 = add %42, 64:i32
;   %47: i32 = atomic.min.unsigned.view1 %44, %41
;   barrier.threadgroup [device, threadgroup]
;   %48: i32 = read.view1 %44
;   %49: i1 = compare.eq %41, %48
;   %50: i1 = compare.ne %41, -1:i32
;   %51: i1 = and %49, %50
;   %52: i32 = and %41, 1:i32
;   %53: i32 = shl 1:i32, %52
;   branch %51, b11, b12
; b11:
;   %54: i32 = and %32, 31:i32
;   %55: i32 = shl 1:i32, %54
;   %56: i32 = atomic.or.view1 %45, %55
;   %57: i32 = atomic.or.view1 %46, %53
;   jump b13
; b12:
;   jump b13
; b13:
;   %58: i32 = xor %42, 65:i32
;   %59: i32 = and %32, 31:i32
;   %60: i1 = compare.eq %59, 0:i32
;   %61: i1 = compare.eq %32, 0:i32
;   %62: i32 = lshr %32, 5:i32
;   %63: i32 = add %58, %62
;   %64: i32 = add %63, 32:i32
;   %65: i32 = add %58, 64:i32
;   write.view1 %63, -1:i32, %60
;   write.view1 %64, 0:i32, %60
;   write.view1 %65, 0:i32, %61
;   set.local2 %58
;   barrier.threadgroup [device, threadgroup]
;   %66: i32 = read.view1 %45
;   %67: i32 = read.view1 %46
;   set.local4 %66
;   %68: i1 = compare.eq %52, 0:i32
;   %69: i1 = compare.eq %67, %53
;   %70: i1 = or %68, %69
;   %71: i1 = and %51, %70
;   %72: i32 = select %71, %41, -1:i32
;   set.local3 %72
;   %73: i1 = compare.ne %67, 0:i32
;   branch %73, b2, b14
; b14:
;   %74: i32 = get.local0
;   %75: i1 = compare.ne %74, 0:i32
;   branch %75, b15, b16
; b15:
;   barrier.threadgroup [threadgroup]
;   write.view0 0:i32, %39, true
;   return
; b16:
;   return
; b17:
;   spare
;   return
