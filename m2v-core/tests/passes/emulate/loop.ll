; The back edge gets a sync point of its own, with the key 4, so that no lane starts an iteration ahead of the others.
; The fence names device memory, so the real barriers order that too.
; options: simd=emulated tier=dispatch

define void @test(ptr addrspace(1) %out, i32 %lane) {
  call void @air.atomic.fence(i32 1, i32 5, i32 1)
  br label %again
again:
  %mask = call i64 @air.simd_active_threads_mask.i64()
  %word = trunc i64 %mask to i32
  %more = icmp ult i32 %lane, %word
  br i1 %more, label %again, label %done
done:
  ret void
}
declare void @air.atomic.fence(i32, i32, i32)
declare i64 @air.simd_active_threads_mask.i64()

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_simdgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"lane"}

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
;   %31: i32 = and %27, 31:i32
;   fence.threadgroup [device]
;   jump b2
; b2:
;   %32: i32 = meet
;   %33: i1 = compare.ult %31, %32
;   branch %33, b2, b3
; b3:
;   return
; b4:
;   return
; ---- after
; view0 = i32 in shared[130]
; b0:
;   %0: i32 = builtin.localinvocationindex.0
;   %1: i32 = and %0, 31:i32
;   %2: i1 = compare.eq %1, 0:i32
;   %3: i1 = compare.eq %0, 0:i32
;   %4: i32 = lshr %0, 5:i32
;   %5: i32 = add %4, 32:i32
;   write.view0 %4, -1:i32, %2
;   write.view0 %5, 0:i32, %2
;   write.view0 64:i32, 0:i32, %3
;   set.local1 0:i32
;   set.local2 0:i32
;   barrier.threadgroup [device, threadgroup]
;   jump b1
; b1:
;   %6: i32 = get.local2
;   switch %6, _ => b12, 0 => b2, 2 => b6, 4 => b10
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
;   fence.threadgroup [device]
;   jump b11
; b4:
;   jump b5
; b5:
;   set.local0 -1:i32
;   jump b12
; b6:
;   %39: i32 = get.local3
;   %40: i1 = compare.ult %38, %39
;   branch %40, b7, b8
; b7:
;   set.local0 4:i32
;   jump b12
; b8:
;   jump b9
; b9:
;   set.local0 -1:i32
;   jump b12
; b10:
;   jump b11
; b11:
;   set.local0 2:i32
;   jump b12
; b12:
;   %41: i32 = get.local0
;   %42: i32 = get.local1
;   %43: i32 = lshr %0, 5:i32
;   %44: i32 = add %42, %43
;   %45: i32 = add %44, 32:i32
;   %46: i32 = add %42, 64:i32
;   %47: i32 = atomic.min.unsigned.view0 %44, %41
;   barrier.threadgroup [device, threadgroup]
;   %48: i32 = read.view0 %44
;   %49: i1 = compare.eq %41, %48
;   %50: i1 = compare.ne %41, -1:i32
;   %51: i1 = and %49, %50
;   %52: i32 = and %41, 1:i32
;   %53: i32 = shl 1:i32, %52
;   branch %51, b13, b14
; b13:
;   %54: i32 = and %0, 31:i32
;   %55: i32 = shl 1:i32, %54
;   %56: i32 = atomic.or.view0 %45, %55
;   %57: i32 = atomic.or.view0 %46, %53
;   jump b15
; b14:
;   jump b15
; b15:
;   %58: i32 = xor %42, 65:i32
;   %59: i32 = and %0, 31:i32
;   %60: i1 = compare.eq %59, 0:i32
;   %61: i1 = compare.eq %0, 0:i32
;   %62: i32 = lshr %0, 5:i32
;   %63: i32 = add %58, %62
;   %64: i32 = add %63, 32:i32
;   %65: i32 = add %58, 64:i32
;   write.view0 %63, -1:i32, %60
;   write.view0 %64, 0:i32, %60
;   write.view0 %65, 0:i32, %61
;   set.local1 %58
;   barrier.threadgroup [device, threadgroup]
;   %66: i32 = read.view0 %45
;   %67: i32 = read.view0 %46
;   set.local3 %66
;   %68: i1 = compare.eq %52, 0:i32
;   %69: i1 = compare.eq %67, %53
;   %70: i1 = or %68, %69
;   %71: i1 = and %51, %70
;   %72: i32 = select %71, %41, -1:i32
;   set.local2 %72
;   %73: i1 = compare.ne %67, 0:i32
;   branch %73, b1, b16
; b16:
;   return
