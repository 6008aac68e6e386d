-- Recognises the names of OpenCL features that have no translation.

local FEATURES = {
  ["images other than 2D and 3D"] = "^image[123]d[%w_]*_t$ ^get_image_array_size$",
  ["half arithmetic"] = "^half%d+$ ^convert_half ^as_half ^HALF_ ^M_[%w_]+_H$ _imageh$",
  ["sub-groups"] = "^sub_group_ ^get_[%w_]*sub_group ^intel_sub_group_",
  ["OpenCL 2"] = [[^atomic_ ^ATOMIC_ ^memory_order ^memory_scope ^work_group_ ^pipe$ _pipe$
    ^get_pipe_ ^reserve_id_t$ ^queue_t$ ^ndrange_ ^clk_event_t$ ^enqueue_ ^get_default_queue$
    ^to_global$ ^to_local$ ^to_private$ ^get_fence$ ^_*generic$ ^get_%l+_linear_id$
    ^get_enqueued_local_size$ ^ctz$]],
  ["a compiler's extension"] = "^__builtin_ ^_*asm_*$ ^amd_ ^arm_ ^_Complex$ ^_Generic$ ^__int128",
}

---@param name string an identifier that the program does not declare
---@return string? construct how to name it in a refusal; nil if it is no known feature
return function(name)
  for feature, patterns in pairs(FEATURES) do
    for pattern in patterns:gmatch("%S+") do
      if name:find(pattern) then
        return ("'%s' (%s)"):format(name, feature)
      end
    end
  end
end
