/* Textures and buffers of OpenGL's that a session copies to and from.
 *
 * A host may delete or replace its object at any time, and a driver that has registered the object
 * does not notice. So a device registers a buffer of our own, the stage, and OpenGL copies between
 * that and the object. Only a texture whose storage cannot change is registered itself. */
#ifndef GPU_CORE_SHARED_H
#define GPU_CORE_SHARED_H

#include "core/gl/canvas.h"

typedef struct gpu_shared {
  gpu_canvas *canvas;
  gpu_gl_object object; /* as it was found */
  size_t bytes;         /* that each copy moves */
  size_t holders;
  unsigned stage; /* 0 until it is needed */
  gpu_context *partner,
      *refuser; /* the device that has registered `resource`; one that would not */
  gpu_gl_resource resource;
  gpu_error refusal;
  struct gpu_shared *next;
} gpu_shared;

/* Each adds a holder to the record of an object of the current context. A texture's name of 0 means
 * the 2D texture that is bound. */
gpu_shared *gpu_shared_texture(gpu_session *session, unsigned name, gpu_error *error);
gpu_shared *gpu_shared_buffer(gpu_session *session, unsigned name, size_t bytes, gpu_error *error);

/* Copies the range into the object if `inward`, and else out of it, in order with OpenGL's
 * commands. `detour` gets the reason if that went through the CPU's memory, and otherwise an empty
 * text. */
bool gpu_shared_copy(gpu_shared *shared, gpu_range range, bool inward, gpu_error *detour,
                     gpu_error *error);

/* One holder lets go. What the object has in OpenGL is released once its context is current. */
void gpu_shared_drop(gpu_shared *shared);

/* Releases what the session has in the current context. Any other may have been destroyed, so its
 * buffers are left to it, and its registrations to their driver. */
void gpu_canvases_close(gpu_session *session);

#endif
