#ifndef ANYGEMM_EXPORT_H
#define ANYGEMM_EXPORT_H

#define ANYGEMM_API __attribute__((visibility("default")))

#endif
