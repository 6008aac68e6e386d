// Graphs of kernels. Nodes that the dependencies leave unordered run newest first.
#include "driver.hpp"

struct CUgraphNode_st {
  Work work;
  std::vector<CUgraphNode> dependencies;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  std::vector<Work> order;
};

namespace {

void schedule(CUgraphNode node, std::set<CUgraphNode> &seen, std::vector<Work> &order) {
  if (!seen.insert(node).second) return;
  for (CUgraphNode dependency : node->dependencies) schedule(dependency, seen, order);
  order.push_back(node->work);
}

std::vector<Work> in_order(CUgraph graph) {
  std::set<CUgraphNode> seen;
  std::vector<Work> order;
  for (auto node = graph->nodes.rbegin(); node != graph->nodes.rend(); ++node)
    schedule(&*node, seen, order);
  return order;
}

Work as_one(std::vector<Work> order) {
  return [order = std::move(order)] {
    for (const Work &work : order) work();
  };
}

template <class Object> CUresult destroy(Object *object) {
  delete object;
  driver().ledger.count("graphs", -1);
  return CUDA_SUCCESS;
}

} // namespace

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
  ENTER_FALLIBLE(healthy_context);
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  *graph = new CUgraph_st;
  driver().ledger.count("graphs", 1);
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  ENTER(initialization);
  return destroy(graph);
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *kernel) {
  ENTER_FALLIBLE(healthy_context);
  CUgraphNode_st made{{}, {dependencies, dependencies + count}};
  CUresult result = prepare_launch(call, *kernel, made.work);
  if (result == CUDA_SUCCESS) *node = &graph->nodes.emplace_back(std::move(made));
  return result;
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                                  size_t count, CUgraph child) {
  ENTER_FALLIBLE(healthy_context);
  CUgraphNode_st made{{}, {dependencies, dependencies + count}};
  made.work = as_one(in_order(child));
  *node = &graph->nodes.emplace_back(std::move(made));
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode) {
  ENTER_FALLIBLE(healthy_context);
  auto stream = call.find_stream(handle);
  if (!stream || stream == call.context->default_stream || stream->captured)
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  stream->captured.emplace();
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  ENTER(healthy_context);
  auto stream = call.find_stream(handle);
  if (!stream || !stream->captured) return CUDA_ERROR_ILLEGAL_STATE;
  *graph = new CUgraph_st;
  (*graph)->nodes.emplace_back().work = as_one(std::move(*stream->captured));
  stream->captured.reset();
  driver().ledger.count("graphs", 1);
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *prepared, CUgraph graph, unsigned long long) {
  ENTER_FALLIBLE(healthy_context);
  *prepared = new CUgraphExec_st{in_order(graph)};
  driver().ledger.count("graphs", 1);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec prepared) {
  ENTER(initialization);
  return destroy(prepared);
}

CUresult cuGraphLaunch(CUgraphExec prepared, CUstream handle) {
  ENTER_FALLIBLE(healthy_context);
  auto stream = call.find_stream(handle);
  if (!stream) return CUDA_ERROR_INVALID_HANDLE;
  for (const Work &work : prepared->order) submit(stream, work);
  return CUDA_SUCCESS;
}
