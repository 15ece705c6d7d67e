; rand needs a library that comes before its own. Two calls assume another type than the library's.
define i32 @caller(ptr %descriptor, <2 x float> %z) {
  %random = call i32 @rand()
  %size = call float @cabsf(<2 x float> %z)
  %contiguous = call i32 @_FortranAIsContiguous(ptr %descriptor)
  call void @nowhere()
  ret i32 %contiguous
}

declare i32 @rand()
declare float @cabsf(<2 x float>)
declare i32 @_FortranAIsContiguous(ptr)
declare void @nowhere()
