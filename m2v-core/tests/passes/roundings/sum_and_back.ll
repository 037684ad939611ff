; The sum is rounded before it is used, and the infinity is no constant.
; options: target=wgpu threadgroup=1

define void @test(ptr addrspace(1) %data) {
  %x = load float, ptr addrspace(1) %data
  %sum = fadd float %x, 1.0
  %lost = fsub float %sum, %x
  %y = fmul fast float %lost, 0x7FF0000000000000
  store float %y, ptr addrspace(1) %data
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.arg_name", !"data"}

; ---- before
; view0 = i32 in buffer(0)
; b0:
;   %0: i32 = pushconstant.0
;   %1: i32 = builtin.workgroupid.0
;   %2: i32 = add %0, -1:i32
;   %3: i32 = sub %2, %1
;   %4: i32 = builtin.localinvocationindex.0
;   %5: i1 = compare.ule %4, %3
;   selection merge b1
;   branch %5, b1, b2
; b1:
;   %6: i32 = read.view0 0:i32
;   %7: f32 = cast.bits %6
;   %8: f32 = float.add.precise %7, 1.0
;   %9: f32 = float.sub.precise %8, %7
;   %10: f32 = float.mul.fast %9, inf
;   %11: i32 = cast.bits %10
;   write.view0 0:i32, %11, true
;   return
; b2:
;   return
; ---- after
; view0 = i32 in buffer(0)
; b0:
;   %0: i32 = builtin.workgroupid.0
;   %1: i32 = mul %0, %0
;   %2: i32 = lshr %1, 2:i32
;   %3: i32 = and %1, %2
;   %4: i32 = and %3, 1:i32
;   %5: i32 = xor %4, 2139095040:i32
;   %6: f32 = cast.bits %5
;   %7: i32 = pushconstant.0
;   %8: i32 = builtin.workgroupid.0
;   %9: i32 = add %7, -1:i32
;   %10: i32 = sub %9, %8
;   %11: i32 = builtin.localinvocationindex.0
;   %12: i1 = compare.ule %11, %10
;   selection merge b1
;   branch %12, b1, b2
; b1:
;   %13: i32 = read.view0 0:i32
;   %14: f32 = cast.bits %13
;   %15: f32 = float.add.precise %14, 1.0
;   %16: i32 = cast.bits %15
;   %17: i32 = xor %16, %4
;   %18: f32 = cast.bits %17
;   %19: f32 = float.sub.precise %18, %14
;   %20: i32 = cast.bits %19
;   %21: i32 = xor %20, %4
;   %22: f32 = cast.bits %21
;   %23: f32 = float.mul.fast %22, %6
;   %24: i32 = cast.bits %23
;   write.view0 0:i32, %24, true
;   return
; b2:
;   return
