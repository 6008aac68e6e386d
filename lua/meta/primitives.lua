---@meta gpu.array.primitives
-- What the operations in lua/gpu/array/ may ask of C: src/lua/dispatch/. docs/arrays.md explains
-- the terms. Only the `check` functions check their arguments.

local primitives = {}

---@class gpu.Buffer: userdata

-- An operation is defined in one of these tables, at the start of a line, where the build finds it.

---@type table<string, function> of buffers
primitives.methods = {}
---@type table<string, function> the metamethods of buffers
primitives.operators = {}
---@type table<string, function> of the module
primitives.functions = {}
---@type table<string, function> of the module and of devices; see making.lua
primitives.makers = {}
---@type table<string, function> that only src/lua/dispatch/mathematics.c gives to scripts
primitives.fronted = {}
---@type table<string, function> of gpu.linalg
primitives.linalg = {}

---Gives a function that calls `operation`, and remembers its routines as an operation's are.
---@param operation function
---@return function
function primitives.remember(operation) end

---Gives a function for scripts that calls `body`, and raises its errors at the script's line.
---@param body function
---@return function
function primitives.expose(body) end

-- Devices

---@class gpu.array.Traits
---@field id string
---@field group integer items in a group; 1 on a CPU
---@field f64 boolean
---@field atomics64 boolean
---@field groups_progress boolean a group may wait for one that has started
---@field short_loops boolean the driver ends a loop after 65,535 steps
---@field has_library boolean the backend knows a library for matrix products
---@field has_transforms boolean the same for Fourier transforms
---@field has_solvers boolean the same for linear algebra
---@field shared_memory integer bytes of fast memory that a group can have
---@field reaches_pinned boolean a kernel can take pinned memory

---@param subject? gpu.Buffer|gpu.Device nil for the default device
---@return lightuserdata context
function primitives.context(subject) end

---@param context lightuserdata
---@return gpu.array.Traits
function primitives.traits(context) end

---Raises if the host allows fewer work-items.
---@param count number of elements that no memory bounds
function primitives.check_work(count) end

---Raises if the host allows no launch of a Lua kernel so many steps, in all its loops together.
---@param count number
function primitives.check_steps(count) end

---Raises where nothing may wait for the device, as in a recording.
---@param context lightuserdata
function primitives.check_may_read(context) end

-- Buffers

---@param buffer gpu.Buffer
---@return integer[] lengths
---@return integer[] strides in elements
---@return integer offset in bytes, from the start of the block
function primitives.layout(buffer) end

---@param buffer gpu.Buffer
---@param lengths integer[]|integer
---@param strides? integer[] nil for a dense view
---@param shift? integer elements from the buffer's first to the view's
---@param element? string another type to see the bytes as
---@return gpu.Buffer
function primitives.view(buffer, lengths, strides, shift, element) end

---The lengths, fastest first, and then each operand's strides: the words that a kernel takes.
---@class gpu.array.Walk
---@field [integer] integer
---@field rank integer
---@field narrow boolean every count and offset fits 32 bits

---Joins the dimensions that every operand can walk as one.
---@param any_order boolean the elements may be visited in the order of memory
---@param lengths integer[]
---@param ... integer[] each operand's strides
---@return gpu.array.Walk
function primitives.merge(any_order, lengths, ...) end

---@param a gpu.Buffer
---@param b gpu.Buffer
---@return boolean together
---@return boolean keeps the result has the shape of `a`
function primitives.broadcasts(a, b) end

---@param context lightuserdata
---@param element string
---@param lengths integer[]|integer
---@param pinned? boolean
---@return gpu.Buffer
function primitives.new(context, element, lengths, pinned) end

---@param context lightuserdata
---@param values table
---@param element string
---@return gpu.Buffer
function primitives.from_table(context, values, element) end

---Lets go of a buffer's memory now. Its views keep theirs.
---@param buffer gpu.Buffer
function primitives.discard(buffer) end

---@param target gpu.Buffer
---@param source gpu.Buffer of the same type and count
function primitives.copy(target, source) end

---@param a gpu.Buffer
---@param b gpu.Buffer
---@return boolean whether they may have an element in common
function primitives.overlap(a, b) end

---Raises if the buffer is read-only.
---@param buffer gpu.Buffer
function primitives.check_writable(buffer) end

---@param buffer gpu.Buffer a dense one
---@return number|boolean
function primitives.read_last(buffer) end

-- Kernels

---@class gpu.array.Rule: userdata

---@param description table with the fields that `rules.get` gives it
---@return gpu.array.Rule
function primitives.rule(description) end

---Runs a rule on the element-wise engine.
---@param rule gpu.array.Rule
---@param target? gpu.Buffer nil for a new one
---@param ... gpu.Buffer|number|boolean|gpu.Complex checked already
---@return gpu.Buffer
function primitives.apply(rule, target, ...) end

---Runs a script's function on the element-wise engine.
---@param target gpu.Buffer|string|boolean|nil or the type of a new one, or true for a filter's mask
---@param operation function
---@param ... gpu.Buffer|number|boolean checked already
---@return gpu.Buffer
function primitives.map(target, operation, ...) end

---As `map`, but it gives a derivative of the function.
---@param places integer[] of the operands to differentiate by, counting only buffers
---@param element string
---@param operation function
---@param ... gpu.Buffer|number
---@return gpu.Buffer
function primitives.derive(places, element, operation, ...) end

---@param context lightuserdata
---@param description gpu.engines.Description
---@return table<string, lightuserdata> kernels by name
function primitives.kernels(context, description) end

---@param kernel lightuserdata
---@param groups integer
---@param ... gpu.Buffer|false|integer|integer[] false is no buffer, and a list is its words
function primitives.launch(kernel, groups, ...) end

---Compiles a script's function into an engine. With groups it also launches that, if the function
---gives the type of the first argument.
---@param key string tells the description from every other
---@param operation function
---@param context lightuserdata
---@param description gpu.engines.Description
---@param groups? integer
---@param ... gpu.Buffer|false|integer|integer[]
---@return string type that the function gives
function primitives.launch_function(key, operation, context, description, groups, ...) end

---Offers a product to the vendor's library. The words are the count of matrices, m, n and k, and
---then for each operand the rest of a `gpu_matrices` in src/backend/backend.h.
---@param result gpu.Buffer
---@param left gpu.Buffer
---@param right gpu.Buffer
---@param words integer[]
---@return string? reason unless the library took it
---@return string level to log that at
function primitives.offer_product(result, left, right, words) end

---A `gpu_task` of src/backend/task.h, which says what each kind does with its operands.
---@class gpu.array.Task
---@field kind string
---@field type string
---@field count integer
---@field [integer] integer the sizes
---@field interleaved? boolean

---@class gpu.array.Operands
---@field a gpu.Buffer
---@field b? gpu.Buffer
---@field c? gpu.Buffer
---@field values? gpu.Buffer
---@field info? gpu.Buffer
---@field addresses? gpu.Buffer

---Asks whether the vendor's library would take a task.
---@param context lightuserdata
---@param task gpu.array.Task
---@return integer? bytes of work space that it needs
---@return string reason why it would not
---@return string level to log that at
function primitives.measure_task(context, task) end

---Queues a task that has been measured. Its buffers are dense.
---@param task gpu.array.Task
---@param operands gpu.array.Operands
---@param work gpu.Buffer
---@return string? reason unless the library took it
function primitives.queue_task(task, operands, work) end

---Does a task of linear algebra with LAPACK, which needs no `info`.
---@param task gpu.array.Task
---@param operands gpu.array.Operands
---@return integer? failed the first matrix that it could not be done for, from 1
function primitives.solve_on_cpu(task, operands) end

---@return boolean whether work is now kept for gpu.record, in place of being queued
function primitives.is_recording() end

---Has the seed and the count of earlier draws passed as a kernel's fourth and fifth parameters.
---@param kernel lightuserdata|false
function primitives.make_random(kernel) end

---Counts a draw that needs no launch.
function primitives.skip_draw() end

---@param a integer
---@param b integer
---@return integer quotient of the two as unsigned
function primitives.quotient(a, b) end

---@param low integer
---@param high integer
---@return integer width the word of their difference, as an unsigned number
---@return integer rest that of 2^32 or 2^64, modulo one more than that
---@return boolean is_narrow whether the width has 32 bits
function primitives.measure_interval(low, high) end

---A function that the compiler knows, so that `map` can store values as a script's function does.
---@generic T
---@param value T
---@return T
function primitives.identity(value) end

-- Drawing

---@class gpu.array.Terminal
---@field columns integer
---@field rows integer
---@field colors integer 0, 256 or 2^24
---@field is_ascii boolean it may have no other characters

---@return gpu.array.Terminal terminal that standard output goes to, or what stands for one
function primitives.terminal() end

---Prints what lua/gpu/drawing.lua makes of a sheet.
---@param sheet table a gpu.Sheet
function primitives.draw(sheet) end

-- Fusing

---Holds a reduction, if a fused call is running and can.
---@param job gpu.array.Job
---@param ... gpu.Buffer|integer|false its target, its number and its operands
---@return boolean held
function primitives.hold(job, ...) end

---@param buffer gpu.Buffer
---@return integer cell
---@return boolean covers it is all of a block that has never been written
function primitives.cell_of(buffer) end

---@param blocks (lightuserdata|false)[]
---@param exact boolean
---@return string marks as `plans.make` takes them
function primitives.liveness(blocks, exact) end

---@param block lightuserdata
---@param element string
---@param offset integer in elements
---@param lengths integer[]|integer
---@param strides? integer[]
---@return gpu.Buffer view
function primitives.view_cell(block, element, offset, lengths, strides) end

---@param blocks (lightuserdata|false)[] by cell
---@param cells integer[]
function primitives.release(blocks, cells) end

---Empties the graph. A block that is still without its values is freed.
---@param blocks (lightuserdata|false)[]
function primitives.release_all(blocks) end

---@param arguments (gpu.array.Access|gpu.array.Number|integer|false)[] `false` is a buffer to come
---@return userdata bindings
function primitives.bind(arguments) end

---@param kernel lightuserdata
---@param groups integer
---@param bindings userdata
---@param blocks (lightuserdata|false)[]
---@param numbers any[]
---@param buffer? gpu.Buffer|false
function primitives.launch_bound(kernel, groups, bindings, blocks, numbers, buffer) end

-- Gradients

---@param records table<lightuserdata, gpu.array.Record>
---@param value any
---@return gpu.array.Record? record of its block, if it is a live buffer
---@return string element of that buffer
function primitives.find_record(records, value) end

---@param buffer gpu.Buffer
---@param shape integer[]
---@return boolean same
---@return boolean leading it is also dense, and starts where its block does
function primitives.has_shape(buffer, shape) end

---@param buffer gpu.Buffer
---@return integer[]
function primitives.lengths(buffer) end

---@param buffer gpu.Buffer
---@return gpu.Buffer view of the same elements, in the same layout
function primitives.alias(buffer) end

---@return gpu.array.Tape|false tape that hears operations now
function primitives.tape() end

---Calls a function, which may not yield, and gives its results.
---@param tape gpu.array.Tape|false hears its operations
---@param guard gpu.array.Tape|false|nil whose buffers no kernel may take; nil leaves that
---@param body function
---@param ... any
---@return any ...
function primitives.under(tape, guard, body, ...) end

---@param value any
---@return lightuserdata? block unless the value is no live buffer
---@return integer generation tells this use of the block from its others
---@return integer revision changes with each write to the block
---@return boolean is_view
---@return integer bytes of the whole block
---@return boolean repeats some of the buffer's elements are one in memory
function primitives.storage(value) end

---@param model table
---@param fields table
---@return table copy of the fields, with the model's metatable
function primitives.like(model, fields) end

-- Arguments. `position` counts among the values that follow it, which are the script's.

---@param position integer
---@param ... any
---@return gpu.Buffer live
---@return boolean pinned
function primitives.check_buffer(position, ...) end

---Raises if elements of the view repeat.
---@param buffer gpu.Buffer
function primitives.check_writable(buffer) end

---@param position integer
---@param ... any
---@return string
function primitives.check_type(position, ...) end

---@param position integer
---@param ... any
---@return integer
function primitives.check_integer(position, ...) end

---@param position integer
---@param ... any
---@return number
function primitives.check_number(position, ...) end

---@param position integer
---@param ... any
---@return function callable
function primitives.check_callable(position, ...) end

---@param element string
---@param position integer of the first length
---@param ... any
---@return integer[]
function primitives.check_shape(element, position, ...) end

---Refuses any argument from the position on.
---@param advice string
---@param allows_message boolean a string that `assert` passed along is no argument
---@param position integer
---@param ... any
function primitives.check_no_more(advice, allows_message, position, ...) end

---@param position integer
---@param ... any
---@return string
function primitives.type_name(position, ...) end

---@param text string
---@return integer[] bytes
---@return string[] characters each of those as a string
function primitives.characters(text) end

---@param value any
---@return boolean
function primitives.is_buffer(value) end

---@param value any
---@return boolean whether it is one complex number
function primitives.is_complex(value) end

---@param element string
---@param value any
---@return integer? word the bits of the value in that type; of a `c128`, its real part's
---@return string reason if it does not fit
function primitives.word(element, value) end

---Raises at the script's line.
---@param position? integer of the argument to blame
---@param reason string
---@return any never
function primitives.refuse(position, reason) end

---@param level string
---@param text string
function primitives.log(level, text) end

---@return string place the script's file and line
---@return string file
---@return integer line
function primitives.caller() end

return primitives
