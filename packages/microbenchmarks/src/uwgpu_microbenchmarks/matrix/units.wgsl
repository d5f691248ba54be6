#if shape.component == "f16"
enable f16;
#end
enable subgroups;
enable chromium_experimental_subgroup_matrix;
// Offsets depend on the subgroup, which the analysis takes for non-uniform.
diagnostic(off, chromium.subgroup_matrix_uniformity);

alias Left = subgroup_matrix_left<${shape.component}, ${shape.k}, ${shape.m}>;
alias Right = subgroup_matrix_right<${shape.component}, ${shape.n}, ${shape.k}>;
alias Sums = subgroup_matrix_result<${shape.result}, ${shape.n}, ${shape.m}>;
