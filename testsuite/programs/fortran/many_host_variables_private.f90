! A chain of internal procedures with a great many of their host's variables sees a construct's copies.
program many_host_variables_private
  implicit none
  integer :: t, i, r(8)
  integer :: v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13
  integer :: v14, v15, v16, v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27
  integer :: v28, v29, v30, v31, v32, v33, v34, v35, v36, v37, v38, v39, v40, v41
  integer :: v42, v43, v44, v45, v46, v47, v48, v49, v50, v51, v52, v53, v54, v55
  integer :: v56, v57, v58, v59, v60, v61, v62, v63, v64, v65, v66, v67, v68, v69

  v0 = 1; v1 = 1; v2 = 1; v3 = 1; v4 = 1; v5 = 1; v6 = 1; v7 = 1; v8 = 1; v9 = 1
  v10 = 1; v11 = 1; v12 = 1; v13 = 1; v14 = 1; v15 = 1; v16 = 1; v17 = 1; v18 = 1; v19 = 1
  v20 = 1; v21 = 1; v22 = 1; v23 = 1; v24 = 1; v25 = 1; v26 = 1; v27 = 1; v28 = 1; v29 = 1
  v30 = 1; v31 = 1; v32 = 1; v33 = 1; v34 = 1; v35 = 1; v36 = 1; v37 = 1; v38 = 1; v39 = 1
  v40 = 1; v41 = 1; v42 = 1; v43 = 1; v44 = 1; v45 = 1; v46 = 1; v47 = 1; v48 = 1; v49 = 1
  v50 = 1; v51 = 1; v52 = 1; v53 = 1; v54 = 1; v55 = 1; v56 = 1; v57 = 1; v58 = 1; v59 = 1
  v60 = 1; v61 = 1; v62 = 1; v63 = 1; v64 = 1; v65 = 1; v66 = 1; v67 = 1; v68 = 1; v69 = 1
  t = 100
  if (first() /= 170) error stop 1
  !$omp parallel do private(t)
  do i = 1, 8
    t = i
    r(i) = second()
  end do
  if (any(r /= [(70 + i, i = 1, 8)])) error stop 2
  call offload
  if (any(r /= [(70 + 2 * i, i = 1, 8)]) .or. first() /= 170) error stop 3
contains
  subroutine offload
    !$omp target teams distribute parallel do private(t) map(from: r)
    do i = 1, 8
      t = 2 * i
      r(i) = second()
    end do
  end subroutine

  integer function first()
    first = second()
  end function

  integer function second()
    second = third()
  end function

  integer function third()
    third = few()
    third = third + v0 + v1 + v2 + v3 + v4 + v5 + v6 + v7 + v8 + v9 + v10 + v11 + v12 + v13
    third = third + v14 + v15 + v16 + v17 + v18 + v19 + v20 + v21 + v22 + v23 + v24 + v25 + v26 + v27
    third = third + v28 + v29 + v30 + v31 + v32 + v33 + v34 + v35 + v36 + v37 + v38 + v39 + v40 + v41
    third = third + v42 + v43 + v44 + v45 + v46 + v47 + v48 + v49 + v50 + v51 + v52 + v53 + v54 + v55
    third = third + v56 + v57 + v58 + v59 + v60 + v61 + v62 + v63 + v64 + v65 + v66 + v67 + v68 + v69
  end function

  integer function few()
    few = t
  end function
end program
