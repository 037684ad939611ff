; The shuffle gets the even key 2 and the barrier the odd key 5. Each ends its block, and the switch resumes after it.
; options: simd=emulated tier=dispatch

define void @test(ptr addrspace(1) %out, i32 %lane) {
  %y = call i32 @air.simd_shuffle.u.i32(i32 %lane, i16 3)
  call void @air.wg.barrier(i32 2, i32 1)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
declare i32 @air.simd_shuffle.u.i32(i32, i16)
declare void @air.wg.barrier(i32, i32)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_simdgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"lane"}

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
;   branch %30, b1, b2
; b1:
;   %31: i32 = and %27, 31:i32
;   %32: i32 = meet %31
;   %33: i32 = peek.0 3:i32
;   %34: i32 = lshr %32, 3:i32
;   %35: i32 = and %34, 1:i32
;   %36: i1 = compare.ne %35, 0:i32
;   %37: i32 = select %36, %33, 0:i32
;   barrier.threadgroup [threadgroup]
;   write.view0 0:i32, %37, true
;   return
; b2:
;   return
; ---- after
; view0 = i32 in buffer(0)
; view1 = i32 in shared[130]
; view2 = i32 in shared[1 per thread]
; b0:
;   %0: i32 = builtin.localinvocationindex.0
;   %1: i32 = and %0, 31:i32
;   %2: i1 = compare.eq %1, 0:i32
;   %3: i1 = compare.eq %0, 0:i32
;   %4: i32 = lshr %0, 5:i32
;   %5: i32 = add %4, 32:i32
;   write.view1 %4, -1:i32, %2
;   write.view1 %5, 0:i32, %2
;   write.view1 64:i32, 0:i32, %3
;   set.local1 0:i32
;   set.local2 0:i32
;   barrier.threadgroup [threadgroup]
;   jump b1
; b1:
;   %6: i32 = get.local2
;   switch %6, _ => b9, 0 => b2, 2 => b6, 5 => b7
; b2:
;   %7: i32 = specconstant.0
;   %8: i32 = specconstant.1
;   %9: i32 = specconstant.2
;   %10: i32 = pushconstant.0
;   %11: i32 = pushconstant.4
;   %12: i32 = pushconstant.8
;   %13: i32 = builtin.workgroupid.0
;   %14: i32 = builtin.workgroupid.1
;   %15: i32 = builtin.workgroupid.2
;   %16: i32 = mul %13, %7
;   %17: i32 = mul %14, %8
;   %18: i32 = mul %15, %9
;   %19: i32 = add %10, -1:i32
;   %20: i32 = sub %19, %16
;   %21: i32 = add %11, -1:i32
;   %22: i32 = sub %21, %17
;   %23: i32 = add %12, -1:i32
;   %24: i32 = sub %23, %18
;   %25: i32 = add %7, -1:i32
;   %26: i32 = umin %25, %20
;   %27: i32 = add %26, 1:i32
;   %28: i32 = add %8, -1:i32
;   %29: i32 = umin %28, %22
;   %30: i32 = add %29, 1:i32
;   %31: i32 = add %9, -1:i32
;   %32: i32 = umin %31, %24
;   %33: i32 = add %32, 1:i32
;   %34: i32 = builtin.localinvocationindex.0
;   %35: i32 = mul %27, %30
;   %36: i32 = mul %35, %33
;   %37: i1 = compare.ult %34, %36
;   branch %37, b3, b4
; b3:
;   %38: i32 = and %34, 31:i32
;   set.local4 %38
;   set.local0 2:i32
;   jump b9
; b4:
;   jump b5
; b5:
;   set.local0 -1:i32
;   jump b9
; b6:
;   %39: i32 = get.local3
;   %40: i32 = and %0, -32:i32
;   %41: i32 = add %40, 3:i32
;   %42: i32 = read.view2 %41
;   %43: i32 = lshr %39, 3:i32
;   %44: i32 = and %43, 1:i32
;   %45: i1 = compare.ne %44, 0:i32
;   %46: i32 = select %45, %42, 0:i32
;   set.local0 5:i32
;   jump b9
; b7:
;   write.view0 0:i32, %46, true
;   jump b8
; b8:
;   set.local0 -1:i32
;   jump b9
; b9:
;   %47: i32 = get.local0
;   %48: i32 = get.local1
;   %49: i32 = lshr %0, 5:i32
;   %50: i32 = add %48, %49
;   %51: i32 = add %50, 32:i32
;   %52: i32 = add %48, 64:i32
;   %53: i32 = atomic.min.unsigned.view1 %50, %47
;   barrier.threadgroup [threadgroup]
;   %54: i32 = read.view1 %50
;   %55: i1 = compare.eq %47, %54
;   %56: i1 = compare.ne %47, -1:i32
;   %57: i1 = and %55, %56
;   %58: i32 = and %47, 1:i32
;   %59: i32 = shl 1:i32, %58
;   branch %57, b10, b11
; b10:
;   %60: i32 = get.local4
;   write.view2 %0, %60, true
;   %61: i32 = and %0, 31:i32
;   %62: i32 = shl 1:i32, %61
;   %63: i32 = atomic.or.view1 %51, %62
;   %64: i32 = atomic.or.view1 %52, %59
;   jump b12
; b11:
;   jump b12
; b12:
;   %65: i32 = xor %48, 65:i32
;   %66: i32 = and %0, 31:i32
;   %67: i1 = compare.eq %66, 0:i32
;   %68: i1 = compare.eq %0, 0:i32
;   %69: i32 = lshr %0, 5:i32
;   %70: i32 = add %65, %69
;   %71: i32 = add %70, 32:i32
;   %72: i32 = add %65, 64:i32
;   write.view1 %70, -1:i32, %67
;   write.view1 %71, 0:i32, %67
;   write.view1 %72, 0:i32, %68
;   set.local1 %65
;   barrier.threadgroup [threadgroup]
;   %73: i32 = read.view1 %51
;   %74: i32 = read.view1 %52
;   set.local3 %73
;   %75: i1 = compare.eq %58, 0:i32
;   %76: i1 = compare.eq %74, %59
;   %77: i1 = or %75, %76
;   %78: i1 = and %57, %77
;   %79: i32 = select %78, %47, -1:i32
;   set.local2 %79
;   %80: i1 = compare.ne %74, 0:i32
;   branch %80, b1, b13
; b13:
;   return
