; Inlined, each call would be 4,096 products, so `update` stays a function. The variable that it changes travels as two
; words each way. Where both pointers lead into it, the call takes another helper.

define void @test(ptr addrspace(1) %out, i32 %local) {
  %pair = alloca [2 x i32], align 4
  %other = alloca i32, align 4
  call void @update(ptr %pair, ptr %other)
  %second = getelementptr i32, ptr %pair, i32 1
  call void @update(ptr %pair, ptr %second)
  %x = load i32, ptr %pair
  store i32 %x, ptr addrspace(1) %out
  ret void
}

define internal void @update(ptr %to, ptr %from) {
  %x = load i32, ptr %from
  %a = call i32 @rung1(i32 %x)
  %b = call i32 @rung1(i32 %a)
  %c = call i32 @rung1(i32 %b)
  %d = call i32 @rung1(i32 %c)
  %e = call i32 @rung1(i32 %d)
  %y = call i32 @rung6(i32 %e)
  store i32 %y, ptr %to
  ret void
}
define internal i32 @rung0(i32 %x) {
  %y = mul i32 %x, %x
  ret i32 %y
}
define internal i32 @rung1(i32 %v0) {
  %v1 = call i32 @rung0(i32 %v0)
  %v2 = call i32 @rung0(i32 %v1)
  %v3 = call i32 @rung0(i32 %v2)
  %v4 = call i32 @rung0(i32 %v3)
  ret i32 %v4
}
define internal i32 @rung2(i32 %v0) {
  %v1 = call i32 @rung1(i32 %v0)
  %v2 = call i32 @rung1(i32 %v1)
  %v3 = call i32 @rung1(i32 %v2)
  %v4 = call i32 @rung1(i32 %v3)
  ret i32 %v4
}
define internal i32 @rung3(i32 %v0) {
  %v1 = call i32 @rung2(i32 %v0)
  %v2 = call i32 @rung2(i32 %v1)
  %v3 = call i32 @rung2(i32 %v2)
  %v4 = call i32 @rung2(i32 %v3)
  ret i32 %v4
}
define internal i32 @rung4(i32 %v0) {
  %v1 = call i32 @rung3(i32 %v0)
  %v2 = call i32 @rung3(i32 %v1)
  %v3 = call i32 @rung3(i32 %v2)
  %v4 = call i32 @rung3(i32 %v3)
  ret i32 %v4
}
define internal i32 @rung5(i32 %v0) {
  %v1 = call i32 @rung4(i32 %v0)
  %v2 = call i32 @rung4(i32 %v1)
  %v3 = call i32 @rung4(i32 %v2)
  %v4 = call i32 @rung4(i32 %v3)
  ret i32 %v4
}
define internal i32 @rung6(i32 %v0) {
  %v1 = call i32 @rung5(i32 %v0)
  %v2 = call i32 @rung5(i32 %v1)
  %v3 = call i32 @rung5(i32 %v2)
  %v4 = call i32 @rung5(i32 %v3)
  ret i32 %v4
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1, !2}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"out"}
!2 = !{i32 1, !"air.thread_index_in_threadgroup", !"air.arg_type_name", !"uint", !"air.arg_name", !"local"}

; ---- before
; b0:
;   unreachable
; ---- after
; b0:
;   jump b1
; b1:
;   %0: ptr1 = argument.0
;   %1: i32 = argument.1
;   %2: ptr0 = alloca.size.8.align.4 1:i32
;   %3: ptr0 = alloca.size.4.align.4 1:i32
;   %4: i32 = load.align.4 %2
;   %5: ptr0 = offset.stride.1 %2, 4:i64
;   %6: i32 = load.align.4 %5
;   %7: i32 = load.align.4 %3
;   %8: i32 = call.helper0 %4, %6, %7
;   %9: i32 = returned.1 %8
;   store.align.4 %2, %8
;   %10: ptr0 = offset.stride.1 %2, 4:i64
;   store.align.4 %10, %9
;   %11: ptr0 = offset.stride.1 %2, 4:i64
;   %12: i32 = load.align.4 %2
;   %13: ptr0 = offset.stride.1 %2, 4:i64
;   %14: i32 = load.align.4 %13
;   %15: i32 = call.helper1 %12, %14
;   %16: i32 = returned.1 %15
;   store.align.4 %2, %15
;   %17: ptr0 = offset.stride.1 %2, 4:i64
;   store.align.4 %17, %16
;   %18: i32 = load.align.4 %2
;   store.align.4 %0, %18
;   return
