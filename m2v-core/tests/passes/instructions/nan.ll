; A maximum prefers the number, and an unordered comparison is the opposite of an ordered one.
; options: target=wgpu threadgroup=1

define void @test(ptr addrspace(1) %data) {
  %x = load float, ptr addrspace(1) %data
  %most = call float @air.fmax.f32(float %x, float 2.0)
  %low = fcmp ult float %x, 1.0
  %y = select i1 %low, float %most, float 5.0
  store float %y, ptr addrspace(1) %data
  ret void
}
declare float @air.fmax.f32(float, float)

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
;   %8: f32 = glsl.nmax.precise %7, 2.0
;   %9: i1 = floatcompare.ult.precise %7, 1.0
;   %10: f32 = select %9, %8, 5.0
;   %11: i32 = cast.bits %10
;   write.view0 0:i32, %11, true
;   return
; b2:
;   return
; ---- after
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
;   %8: f32 = glsl.fmax.precise %7, 2.0
;   %9: i32 = and %6, 2147483647:i32
;   %10: i1 = compare.ugt %9, 2139095040:i32
;   %11: f32 = select %10, 2.0, %8
;   %12: i1 = floatcompare.oge.precise %7, 1.0
;   %13: i32 = and %6, 2147483647:i32
;   %14: i1 = compare.ugt %13, 2139095040:i32
;   %15: i1 = xor %14, true
;   %16: i1 = and %12, %15
;   %17: i1 = xor %16, true
;   %18: f32 = select %17, %11, 5.0
;   %19: i32 = cast.bits %18
;   write.view0 0:i32, %19, true
;   return
; b2:
;   return
