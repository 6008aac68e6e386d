-- A temporary folder for each spec, with commands that run inside it.
local Folder = {}
Folder.__index = Folder

local scratch = {}

function scratch.quote(text)
  return "'" .. text:gsub("'", [['\'']]) .. "'"
end

-- Gives what the command printed on both streams, and whether it succeeded.
function scratch.try(command)
  local pipe = assert(io.popen("exec 2>&1 </dev/null\n" .. command))
  local output = pipe:read "a"
  return output, pipe:close() == true
end

function scratch.run(command)
  local output, ok = scratch.try(command)
  assert(ok, command .. "\n" .. output)
  return output
end

scratch.root = scratch.run("pwd"):match "[^\n]+"

function Folder:path(name)
  return self.location .. "/" .. name
end

function Folder:write(name, content)
  local file = assert(io.open(self:path(name), "wb"))
  assert(file:write(content))
  assert(file:close())
end

function Folder:read(name)
  local file <close> = assert(io.open(self:path(name), "rb"))
  return file:read "a"
end

function Folder:try(command)
  return scratch.try(("cd %s || exit\n%s"):format(scratch.quote(self.location), command))
end

function Folder:run(command)
  local output, ok = self:try(command)
  assert(ok, command .. "\n" .. output)
  return output
end

-- Runs a script in a new process, after the shell commands in `setup`.
function Folder:lua(script, setup)
  return self:run(("%s\nlua5.4 -e %s"):format(setup or "", scratch.quote(script)))
end

function Folder:list()
  local names = {}
  for name in self:run("ls -A"):gmatch "[^\n]+" do
    names[#names + 1] = name
  end
  return names
end

-- Takes busted's hooks, and gives one object that stands for a new folder in each spec.
function scratch.folder(before_each, after_each)
  local folder = setmetatable({}, Folder)
  before_each(function()
    folder.location = scratch.run("mktemp -d"):match "[^\n]+"
  end)
  after_each(function()
    scratch.run("rm -rf " .. scratch.quote(folder.location))
  end)
  return folder
end

return scratch
