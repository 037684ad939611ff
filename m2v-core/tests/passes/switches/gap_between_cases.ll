; The default takes the selectors on both sides of a case, and the case that shares its block.
; options: target=wgpu threadgroup=1

define void @test(ptr addrspace(1) %data) {
  %x = load i32, ptr addrspace(1) %data
  switch i32 %x, label %done [ i32 5, label %five  i32 0, label %zero  i32 1, label %done ]
zero:
  store i32 10, ptr addrspace(1) %data
  br label %done
five:
  store i32 15, ptr addrspace(1) %data
  br label %done
done:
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
;   branch %5, b1, b5
; b1:
;   %6: i32 = read.view0 0:i32
;   switch %6, _ => b4, 5 => b2, 0 => b3, 1 => b4
; b2:
;   write.view0 0:i32, 15:i32, true
;   jump b4
; b3:
;   write.view0 0:i32, 10:i32, true
;   jump b4
; b4:
;   return
; b5:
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
;   branch %5, b1, b7
; b1:
;   %6: i32 = read.view0 0:i32
;   %7: i1 = compare.ult %6, 5:i32
;   branch %7, b2, b4
; b2:
;   %8: i1 = compare.ult %6, 1:i32
;   branch %8, b3, b6
; b3:
;   write.view0 0:i32, 10:i32, true
;   jump b6
; b4:
;   %9: i1 = compare.ult %6, 6:i32
;   branch %9, b5, b6
; b5:
;   write.view0 0:i32, 15:i32, true
;   jump b6
; b6:
;   return
; b7:
;   return
