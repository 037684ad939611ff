; Only the first SIMD group sums. The others bring zeros and pass both barriers, which is cheaper than a vote.
; options: simd=emulated

define void @test(ptr addrspace(1) %out, i32 %local) {
  %leads = icmp ult i32 %local, 32
  br i1 %leads, label %sum, label %done
sum:
  %total = call i32 @air.simd_sum.u.i32(i32 %local)
  store i32 %total, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
declare i32 @air.simd_sum.u.i32(i32)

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
;   %31: i1 = compare.ult %27, 32:i32
;   branch %31, b2, b3
; b2:
;   combine.sum.whole %27
;   %32: i32 = combined.0.whole
;   write.view0 0:i32, %32, true
;   jump b3
; b3:
;   return
; b4:
;   spare
;   return
; ---- after
; view0 = i32 in buffer(0)
; view1 = i32 in shared[1 per thread]
; view2 = i32 in shared[32]
; b0:
;   set.local0 0:i32
;   %0: i32 = builtin.localinvocationindex.0
;   %1: i32 = lshr %0, 5:i32
;   %2: i32 = and %0, 31:i32
;   jump b1
; b1:
;   %3: i32 = specconstant.0
;   %4: i32 = specconstant.1
;   %5: i32 = specconstant.2
;   %6: i32 = pushconstant.0
;   %7: i32 = pushconstant.4
;   %8: i32 = pushconstant.8
;   %9: i32 = builtin.workgroupid.0
;   %10: i32 = builtin.workgroupid.1
;   %11: i32 = builtin.workgroupid.2
;   %12: i32 = mul %9, %3
;   %13: i32 = mul %10, %4
;   %14: i32 = mul %11, %5
;   %15: i32 = add %6, -1:i32
;   %16: i32 = sub %15, %12
;   %17: i32 = add %7, -1:i32
;   %18: i32 = sub %17, %13
;   %19: i32 = add %8, -1:i32
;   %20: i32 = sub %19, %14
;   %21: i32 = add %3, -1:i32
;   %22: i32 = umin %21, %16
;   %23: i32 = add %22, 1:i32
;   %24: i32 = add %4, -1:i32
;   %25: i32 = umin %24, %18
;   %26: i32 = add %25, 1:i32
;   %27: i32 = add %5, -1:i32
;   %28: i32 = umin %27, %20
;   %29: i32 = add %28, 1:i32
;   %30: i32 = builtin.localinvocationindex.0
;   %31: i32 = mul %23, %26
;   %32: i32 = mul %31, %29
;   %33: i1 = compare.ult %30, %32
;   branch %33, b2, b6
; b2:
;   %34: i1 = compare.ult %30, 32:i32
;   branch %34, b3, b5
; b3:
;   jump b4
; b4:
;   set.local3 1:i32
;   jump b8
; b5:
;   set.local3 2:i32
;   jump b8
; b6:
;   jump b7
; b7:
;   set.local3 -1:i32
;   jump b8
; b8:
;   %35: i32 = get.local3
;   %36: i1 = compare.eq %35, 1:i32
;   %37: i32 = xor %2, %1
;   %38: i32 = shl %1, 5:i32
;   %39: i32 = add %38, %37
;   %40: i32 = select %36, %30, 0:i32
;   write.view1 %39, %40, true
;   barrier.threadgroup [threadgroup]
;   %41: i32 = specconstant.0
;   %42: i32 = specconstant.1
;   %43: i32 = specconstant.2
;   %44: i32 = mul %41, %42
;   %45: i32 = mul %44, %43
;   %46: i32 = shl %0, 5:i32
;   %47: i1 = compare.ult %46, %45
;   branch %47, b9, b12
; b9:
;   %48: i32 = shl %0, 5:i32
;   %49: i32 = add %48, %0
;   set.local1 0:i32
;   set.local2 0:i32
;   jump b10
; b10:
;   %50: i32 = get.local1
;   %51: i32 = get.local2
;   %52: i32 = xor %49, %50
;   %53: i32 = xor %52, 1:i32
;   %54: i32 = xor %52, 2:i32
;   %55: i32 = xor %52, 3:i32
;   %56: i32 = xor %52, 4:i32
;   %57: i32 = xor %52, 5:i32
;   %58: i32 = xor %52, 6:i32
;   %59: i32 = xor %52, 7:i32
;   %60: i32 = read.view1 %52
;   %61: i32 = read.view1 %53
;   %62: i32 = read.view1 %54
;   %63: i32 = read.view1 %55
;   %64: i32 = read.view1 %56
;   %65: i32 = read.view1 %57
;   %66: i32 = read.view1 %58
;   %67: i32 = read.view1 %59
;   %68: i32 = add %60, %61
;   %69: i32 = add %62, %63
;   %70: i32 = add %64, %65
;   %71: i32 = add %66, %67
;   %72: i32 = add %68, %69
;   %73: i32 = add %70, %71
;   %74: i32 = add %72, %73
;   %75: i32 = add %51, %74
;   %76: i32 = add %50, 8:i32
;   set.local1 %76
;   set.local2 %75
;   %77: i1 = compare.ult %76, 32:i32
;   branch %77, b10, b11
; b11:
;   write.view2 %0, %75, true
;   jump b13
; b12:
;   jump b13
; b13:
;   barrier.threadgroup [threadgroup]
;   %78: i32 = get.local3
;   %79: i1 = compare.eq %78, 1:i32
;   branch %79, b14, b16
; b14:
;   %80: i32 = read.view2 %1
;   write.view0 0:i32, %80, true
;   jump b15
; b15:
;   set.local3 2:i32
;   jump b16
; b16:
;   %81: i32 = get.local3
;   %82: i1 = compare.eq %81, 2:i32
;   branch %82, b17, b19
; b17:
;   jump b18
; b18:
;   set.local3 -1:i32
;   jump b19
; b19:
;   return
