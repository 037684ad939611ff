; A constant buffer decides whether the loop runs, and how often. The spine repeats both tests and keeps the counter, so
; nothing is voted on. The shuffle takes one barrier, since it uses two sets of cells in turn.
; options: simd=emulated

define void @test(ptr addrspace(1) %out, i32 %local, ptr addrspace(2) %count) {
entry:
  %n = load i32, ptr addrspace(2) %count
  %any = icmp ne i32 %n, 0
  br i1 %any, label %again, label %done
again:
  %round = phi i32 [ 0, %entry ], [ %next, %again ]
  %x = add i32 %local, %round
  %y = call i32 @air.simd_shuffle.u.i32(i32 %x, i16 3)
  store i32 %y, ptr addrspace(1) %out
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %again, label %done
done:
  ret void
}
declare i32 @air.simd_shuffle.u.i32(i32, i16)

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2, !3}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}
!3 = !{i32 2, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.arg_name", !"count"}

; ---- before
; view0 = i32 in buffer(1)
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
;   branch %30, b1, b4
; b1:
;   %31: i32 = read.view0 0:i32
;   %32: i1 = compare.ne %31, 0:i32
;   set.local0 0:i32
;   branch %32, b2, b3
; b2:
;   %33: i32 = get.local0
;   %34: i32 = add %27, %33
;   %35: i32 = meet %34
;   %36: i32 = peek.0 3:i32
;   write.view1 0:i32, %36, true
;   %37: i32 = add %33, 1:i32
;   %38: i1 = compare.ult %37, %31
;   set.local0 %37
;   branch %38, b2, b3
; b3:
;   return
; b4:
;   spare
;   return
; ---- after
; view0 = i32 in buffer(1)
; view1 = i32 in buffer(0)
; view2 = i32 in shared[2 per thread]
; b0:
;   set.local1 0:i32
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
;   branch %33, b2, b5
; b2:
;   %34: i32 = read.view0 0:i32
;   %35: i1 = compare.ne %34, 0:i32
;   branch %35, b3, b4
; b3:
;   set.local4 1:i32
;   jump b7
; b4:
;   set.local4 3:i32
;   jump b7
; b5:
;   jump b6
; b6:
;   set.local4 -1:i32
;   jump b7
; b7:
;   %36: i32 = read.view0 0:i32
;   %37: i1 = compare.ne %36, 0:i32
;   branch %37, b8, b19
; b8:
;   set.local0 0:i32
;   jump b9
; b9:
;   %38: i32 = get.local0
;   expire %41
;   %39: i32 = get.local4
;   %40: i1 = compare.eq %39, 1:i32
;   branch %40, b10, b12
; b10:
;   %41: i32 = add %30, %38
;   jump b11
; b11:
;   set.local4 2:i32
;   jump b12
; b12:
;   %42: i32 = get.local4
;   %43: i1 = compare.eq %42, 2:i32
;   %44: i32 = get.local1
;   %45: i32 = xor %44, 32:i32
;   set.local1 %45
;   %46: i32 = shl %1, 6:i32
;   %47: i32 = get.local1
;   %48: i32 = add %46, %47
;   %49: i32 = add %48, %2
;   %50: i32 = select %43, %41, 0:i32
;   write.view2 %49, %50, true
;   barrier.threadgroup [threadgroup]
;   %51: i32 = get.local4
;   %52: i1 = compare.eq %51, 2:i32
;   branch %52, b13, b16
; b13:
;   %53: i32 = shl %1, 6:i32
;   %54: i32 = get.local1
;   %55: i32 = add %53, %54
;   %56: i32 = add %55, 3:i32
;   %57: i32 = read.view2 %56
;   write.view1 0:i32, %57, true
;   %58: i32 = add %38, 1:i32
;   %59: i1 = compare.ult %58, %34
;   branch %59, b14, b15
; b14:
;   set.local4 1:i32
;   jump b16
; b15:
;   set.local4 3:i32
;   jump b16
; b16:
;   %60: i32 = add %38, 1:i32
;   %61: i32 = read.view0 0:i32
;   %62: i1 = compare.ult %60, %61
;   branch %62, b17, b18
; b17:
;   %63: i32 = add %38, 1:i32
;   set.local0 %63
;   jump b9
; b18:
;   jump b19
; b19:
;   %64: i32 = get.local4
;   %65: i1 = compare.eq %64, 3:i32
;   branch %65, b20, b22
; b20:
;   jump b21
; b21:
;   set.local4 -1:i32
;   jump b22
; b22:
;   return
