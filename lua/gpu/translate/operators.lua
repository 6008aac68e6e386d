-- What the operators of OpenCL C mean, for scalars, pointers and vectors.

local code = require "gpu.translate.code"
local constants = require "gpu.translate.constants"
local set = require "gpu.source.set"
local types = require "gpu.translate.types"

---@class gpu.translate.Unit
local Unit = require "gpu.translate.unit"

local LOGICAL = set "&& ||"
local COMPARING = set "== != < > <= >= && ||"
local SHIFTS = set "<< >>"
local INTEGRAL = set "% & | ^ << >>"
local UNFUSED = { ["+"] = "__gpu_add", ["-"] = "__gpu_subtract", ["*"] = "__gpu_multiply" }

---@param operator string
---@param type gpu.translate.Type
---@return string? name of the function to call in place of an operator that must round by itself
function Unit:unfused(operator, type)
  return self.scope.exact and type.float and not self.static and UNFUSED[operator] or nil
end

---@param operator string
---@param left gpu.translate.Value
---@param right gpu.translate.Value
---@return gpu.translate.Code
local function infix(operator, left, right)
  return { left.code, " " .. operator .. " ", right.code }
end

---@param operator string
---@param left gpu.translate.Value
---@param right gpu.translate.Value
---@return gpu.translate.Value
function Unit:scalar_binary(operator, left, right)
  local type = types.common(left.type, right.type)
  if SHIFTS[operator] then
    type = types.promote(left.type)
    local mask = type.size * 8 - 1
    right = right.constant and constants.value(right.constant & mask, types.int)
      or { type = types.int, code = { "((int)(", right.code, (") & %d)"):format(mask) } }
  end
  local unfused = self:unfused(operator, type)
  return {
    type = COMPARING[operator] and types.int or type,
    code = unfused and code.call(unfused, { self:convert(left, type), self:convert(right, type) })
      or infix(operator, left, right),
    constant = constants.fold(operator, left, right, type),
  }
end

---@param operator string
---@param left gpu.translate.Value
---@param right gpu.translate.Value
---@return gpu.translate.Value?
function Unit:vector_binary(operator, left, right)
  local type = left.type.kind == "vector" and left.type or right.type
  if SHIFTS[operator] then
    local template = ("$1 %s ($2 & %d)"):format(operator, type.element.size * 8 - 1)
    local matching = type == left.type and (right.type.lanes == 1 or right.type.lanes == type.lanes)
    return matching and self:lanewise(template, type, { left, right }, true) or nil
  end
  local operands = { left, right }
  for index, operand in ipairs(operands) do
    if operand.type.kind == "scalar" and (type.float or operand.type.integer) then
      operands[index] = self:convert(operand, type.element)
    elseif operand.type ~= type then
      return nil
    end
  end
  local template, unfused = "$1 " .. operator .. " $2", self:unfused(operator, type)
  if COMPARING[operator] then
    template, type = "-(int)(" .. template .. ")", types.truth(type)
  elseif unfused then
    template = unfused .. "($1, $2)"
  elseif operator == "*" and type.element.size < 4 then
    template = "(unsigned)" .. template -- promoted to `int`, the product could overflow
  end
  return self:lanewise(template, type, operands, true)
end

---@param operator string
---@param left gpu.translate.Value
---@param right gpu.translate.Value
---@return gpu.translate.Value?
function Unit:pointer_binary(operator, left, right)
  local pointer = left.type.kind == "pointer" and left or right
  local other = pointer == left and right or left
  if LOGICAL[operator] then
    left, right = self:condition(left), self:condition(right)
    return { type = types.int, code = infix(operator, left, right) }
  elseif COMPARING[operator] then
    left, right = self:convert(left, pointer.type), self:convert(right, pointer.type)
    return { type = types.int, code = infix(operator, left, right) }
  elseif pointer.type.target.kind == "void" then
    local bytes = self:convert(pointer, types.pointer(types.char))
    left, right = pointer == left and bytes or left, pointer == right and bytes or right
    local result = self:pointer_binary(operator, left, right)
    return result and result.type.kind == "pointer" and self:convert(result, pointer.type) or result
  elseif operator == "-" and other.type.kind == "pointer" then
    return { type = types.long, code = infix(operator, left, self:convert(right, left.type)) }
  elseif other.type.kind == "scalar" and other.type.integer then
    local valid = operator == "+" or operator == "-" and pointer == left
    return valid and { type = pointer.type, code = infix(operator, left, right) } or nil
  end
end

---@param operator string
---@param left gpu.translate.Value
---@param right gpu.translate.Value
---@return gpu.translate.Value
function Unit:binary(operator, left, right)
  left, right = self:load(left), self:load(right)
  local a, b, result = left.type, right.type, nil
  if a.kind == "pointer" or b.kind == "pointer" then
    result = self:pointer_binary(operator, left, right)
  elseif a.lanes and b.lanes and not (INTEGRAL[operator] and (a.float or b.float)) then
    local method = a.lanes + b.lanes == 2 and self.scalar_binary or self.vector_binary
    result = method(self, operator, left, right)
  end
  return result or self:fail("invalid operands to '%s' (%s and %s)", operator, a.name, b.name)
end

---@param operator "+"|"-"|"~"|"!"
---@param operand gpu.translate.Value
---@return gpu.translate.Value
function Unit:unary(operator, operand)
  operand = self:load(operand)
  local type, number = operand.type, operand.constant
  local fits = type.lanes or operator == "!" and type.kind == "pointer"
  if not fits or operator == "~" and type.float then
    self:fail("invalid operand to '%s' (%s)", operator, type.name)
  elseif type.kind == "vector" and operator == "!" then
    return self:lanewise("-(int)!$1", types.truth(type), { operand }, true)
  elseif type.kind == "vector" then
    return self:lanewise(operator .. "$1", type, { operand }, true)
  end
  type = operator == "!" and types.int or types.promote(type)
  if number and operator == "!" then
    number = number == 0 and 1 or 0
  elseif number then
    number = operator == "-" and -number or operator == "~" and ~number or number
  end
  local constant = constants.convert(number, type, type)
  return { type = type, code = { " " .. operator, operand.code }, constant = constant }
end

---@param pointer gpu.translate.Value
---@return gpu.translate.Value
function Unit:dereference(pointer)
  pointer = self:load(pointer)
  if pointer.type.kind ~= "pointer" then
    self:fail("a pointer expected, got %s", pointer.type.name)
  end
  return { type = pointer.type.target, code = { "(*", pointer.code, ")" }, lvalue = true }
end

---@param yes gpu.translate.Value
---@param no gpu.translate.Value
---@return gpu.translate.Type type of a choice between the two
local function either(yes, no)
  local left, right = yes.type, no.type
  if left.kind == "scalar" and right.kind == "scalar" then
    return types.common(left, right)
  elseif left.kind == "pointer" and right.kind == "pointer" then
    return (yes.null or right.target.kind == "void" and not no.null) and right or left
  end
  return left.kind == "scalar" and right or left
end

---@param test gpu.translate.Value
---@param yes gpu.translate.Value
---@param no gpu.translate.Value
---@return gpu.translate.Value
function Unit:choose(test, yes, no)
  test, yes, no = self:load(test), self:load(yes), self:load(no)
  local type = either(yes, no)
  local function branch(value)
    local widened = value.type.kind == "scalar" and type.kind == "vector"
    return widened and self:widen(value, type) or self:convert(value, type)
  end
  if test.type.kind == "vector" then
    if type.kind == "scalar" then
      type = types.vector(yes.type == no.type and yes.type or type, test.type.lanes)
    end
    if test.type.float or not type or type.lanes ~= test.type.lanes then
      self:fail("%s cannot choose between %s and %s", test.type.name, yes.type.name, no.type.name)
    end
    local template = ("(%s)$1 < 0 ? $2 : $3"):format(types.truth(test.type).element.spelling)
    return self:lanewise(template, type, { test, branch(yes), branch(no) })
  end
  test, yes, no = self:condition(test), branch(yes), branch(no)
  return {
    type = type,
    code = { test.code, " ? (", yes.code, ") : ", no.code },
    constant = test.constant and (test.constant ~= 0 and yes or no).constant,
  }
end

---@param target gpu.translate.Value
function Unit:check_writable(target)
  local object = target.swizzle and target.swizzle.base or target
  self:check_not_half(object.type)
  if not object.lvalue or object.type.kind == "array" then
    self:fail("the expression cannot be assigned to")
  elseif object.type.const then
    self:fail("cannot assign to a read-only %s", object.type.name)
  end
end

---An assignment that C++ has no operator for. The target is evaluated once.
---@param target gpu.translate.Value
---@param operator string? the binary operator of a compound assignment
---@param operand gpu.translate.Value
---@param postfix? boolean it gives the value from before
---@return gpu.translate.Value
function Unit:update(target, operator, operand, postfix)
  local swizzle, type = target.swizzle, target.type.plain
  local object = swizzle and swizzle.base or target
  local inner = { type = object.type, code = "a1", lvalue = true }
  if object.type.packed and not object.type.volatile then
    local box = ("__gpu_packed<%s>"):format(types.spell(object.type))
    object = {
      type = types.new { kind = "record", spelling = box },
      code = { "*(", box, " *)&", object.code },
    }
    inner.code = "a1.value"
  end
  local value, old = { type = operand.type, code = "a2" }, ""
  if operator then
    local read = swizzle and self:gather(inner, swizzle.lanes) or self:load(inner)
    old = ("%s = %s; "):format(types.spell(type, "old"), code.write(read.code))
    value = self:binary(operator, { type = type, code = "old" }, value)
  end
  local store = swizzle and self:scatter(inner.code, swizzle.lanes)
    or object.type.volatile and "__gpu_write_volatile(a1, value);"
    or inner.code .. " = value;"
  local body = ("%s%s = %s; %s return %s;"):format(
    old,
    types.spell(type, "value"),
    code.write(self:convert(value, type).code),
    store,
    postfix and "old" or "value"
  )
  return self:helper({ result = type, body = body, reference = true }, { object, operand })
end

---@param target gpu.translate.Value
---@param operator string? the binary operator of a compound assignment
---@param operand gpu.translate.Value
---@return gpu.translate.Value
function Unit:assign(target, operator, operand)
  self:check_writable(target)
  local type = target.type.plain
  operand = operator and self:load(operand) or self:convert(operand, type)
  local whole = type.kind == "vector" or type.kind == "record"
  if not operator and whole and target.type.volatile then
    return { type = type, code = code.call("__gpu_write_volatile", { target, operand }) }
  elseif not operator and not target.swizzle then
    return { type = type, code = infix("=", target, operand) }
  elseif not operator or whole or type.kind == "pointer" and type.target.kind == "void" then
    return self:update(target, operator, operand)
  end
  local result = self:binary(operator, target, operand)
  self:convert(result, type)
  if self:unfused(operator, result.type) then
    return self:update(target, operator, operand)
  elseif SHIFTS[operator] then
    local mask = (") & %d"):format(result.type.size * 8 - 1)
    operand = { type = types.int, code = { "(int)(", operand.code, mask } }
  end
  return { type = type, code = infix(operator .. "=", target, operand) }
end

---@param target gpu.translate.Value
---@param operator "++"|"--"
---@param postfix boolean
---@return gpu.translate.Value
function Unit:step(target, operator, postfix)
  self:check_writable(target)
  local type = target.type.plain
  local native = type.kind == "scalar" and type ~= types.bool
    or type.kind == "pointer" and type.target.kind ~= "void"
  if not native then
    return self:update(target, operator:sub(2), constants.value(1, types.int), postfix)
  end
  local pieces = postfix and { target.code, operator } or { " " .. operator, target.code }
  return { type = type, code = pieces }
end
